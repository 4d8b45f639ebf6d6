/* The types that cross the C ABI of a model's steps. C99. */
#ifndef GT_AOT_STEP_H
#define GT_AOT_STEP_H

#include <gt_aot/view.h>
#include <string.h>

/* A step with its inputs and its workspace. One thread may use it at a time. */
typedef struct gt_aot_step gt_aot_step;

typedef enum gt_aot_kind {
  GT_AOT_NONE = 0, /* Python's None */
  GT_AOT_TRUTH,    /* `integer` is 0 or 1 */
  GT_AOT_INTEGER,
  GT_AOT_REAL,
  GT_AOT_TEXT,  /* at `pointer`. A callback gets an object of Python's as the text of its path. */
  GT_AOT_ARRAY, /* `view` */
  GT_AOT_HANDLE /* `pointer` is the host's own, and goes from one callback to another */
} gt_aot_kind;

typedef struct gt_aot_value {
  const char* name; /* of the input, or of a callback's argument, which may have none: "" */
  int64_t kind;     /* a gt_aot_kind */
  int64_t integer;
  double real;
  const void* pointer;
  gt_aot_view view;
} gt_aot_value;

/* One call of a callback. The members of a tuple, list or dictionary are arguments in turn. */
typedef struct gt_aot_host_call {
  const gt_aot_value* arguments;
  int64_t count;
  void* stream;        /* the step's work so far is queued on it, and later work will be */
  gt_aot_value result; /* None, unless the callback sets it */
  char message[256];   /* for a callback that fails to say why */
} gt_aot_host_call;

/* Returns 0, or any other number to stop the step. */
typedef int gt_aot_callback(gt_aot_host_call* call, void* user_data);

static inline gt_aot_value gt_aot_named_none(const char* name) {
  gt_aot_value value;
  memset(&value, 0, sizeof value);
  value.name = name;
  return value;
}

static inline gt_aot_value gt_aot_named_integer(const char* name, int64_t integer) {
  gt_aot_value value = gt_aot_named_none(name);
  value.kind = GT_AOT_INTEGER;
  value.integer = integer;
  return value;
}

static inline gt_aot_value gt_aot_named_truth(const char* name, int holds) {
  gt_aot_value value = gt_aot_named_integer(name, holds != 0);
  value.kind = GT_AOT_TRUTH;
  return value;
}

static inline gt_aot_value gt_aot_named_real(const char* name, double real) {
  gt_aot_value value = gt_aot_named_none(name);
  value.kind = GT_AOT_REAL;
  value.real = real;
  return value;
}

static inline gt_aot_value gt_aot_named_text(const char* name, const char* text) {
  gt_aot_value value = gt_aot_named_none(name);
  value.kind = GT_AOT_TEXT;
  value.pointer = text;
  return value;
}

static inline gt_aot_value gt_aot_named_array(const char* name, gt_aot_view view) {
  gt_aot_value value = gt_aot_named_none(name);
  value.kind = GT_AOT_ARRAY;
  value.view = view;
  return value;
}

#endif
