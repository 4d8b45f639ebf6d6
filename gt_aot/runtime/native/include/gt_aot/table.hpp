// The constant table that describes a stencil, and one call of it. Private to one build.
#pragma once

#include <gt_aot/launch.h>

#define GT_AOT_EXPORT extern "C" __attribute__((visibility("default")))
#define GT_AOT_COLD __attribute__((cold, noinline))

namespace gt_aot::api {

enum Trait : uint8_t {
  WRITTEN = 1,
  CONTIGUOUS = 2,
  FIELD = 4,
  TABLE = 8,
  SKIP_VALUES = 16,
  RESULT = 32,
  SCALAR = 64,   // a result that Python returns as a number
  UNUSED = 128,  // the stencil never reads it, so it may be anything
};

struct ArraySpec {
  const char* name;
  uint8_t dtype;
  uint8_t rank;
  int8_t unit_stride;  // a dimension, or -1
  uint8_t traits;
  const char* dimension_names;  // one after another, each ended by a zero byte; or null

  bool column_major() const { return unit_stride == 0; }
};

struct ScalarSpec {
  const char* name;
  uint8_t dtype;
};

struct SizeSpec {
  const char* name;
  const char* formula;  // null for a keyword argument
  int array;            // the first array that the formula names, or -1
};

class Binding;

struct AliasPair {
  int output, input;
  bool (*holds)(Binding&);  // null where any call may pass the two as one
  const char* condition;    // the same as a formula
};

struct Range {
  int64_t first, end;
};

struct Stencil {
  const char* name;
  // One letter for each argument in Python: `a` is the next array, `s` the next scalar and `t` the
  // offset provider. Brackets enclose the members of a tuple.
  const char* parameters;
  const ArraySpec* arrays;
  int array_count;
  int result_count;
  const ScalarSpec* scalars;  // keyword sizes follow the stencil's own
  int scalar_count;
  const SizeSpec* sizes;
  int size_count;
  const AliasPair* may_alias;
  int alias_count;
  bool (*bind)(Binding&);
  bool (*entry_range)(Binding&, int table, Range&);  // may be null
  const char* entries[2];                            // by gt_aot_device; null where not built
  gt_aot_kernel** kernels;                           // the entries, once they have been looked up
  // Of a GTScript stencil, else null: field after field, the points that each of its axes needs
  // after the domain. Its last three scalars are the domain.
  const int* halos;
};

enum class Language { c, fortran, python };

struct Call {
  const Stencil& stencil;
  const gt_aot_view* const* arrays;
  const gt_aot_scalar* scalars;
  int64_t* sizes;
  Language language;
  // Where the caller has yet to make the results: their views, which `check` gives a shape.
  gt_aot_view* blank_results = nullptr;
  void* stream = nullptr;
  int gpu = -1;
  bool synchronize = false;
  // `check` sets these two.
  int device = GT_AOT_CPU;
  bool is_in_place = false;

  // Whether the caller gave origins as GTScript does: as the negatives of the views'.
  bool has_gtscript_origins() const { return stencil.halos && language == Language::python; }
};

struct CpuLevel {
  const char* name;
  const char* features;  // compiler macros, separated by blanks
  const char* library;   // its file's name, a null character, and the file's checksum
};

struct Model {
  const char* package;
  const CpuLevel* cpu_levels;
  int cpu_level_count;
  const char* cuda_library;
  const char* source_lines;  // a file, relative to the prefix
  bool is_debug;
};

// What the Python dispatcher needs of the API library.
struct Api {
  gt_aot_status (*check)(Call&);
  gt_aot_status (*launch)(const Call&);
  const char* (*last_error)();
};

extern const Model model;

gt_aot_status check(Call& call);
gt_aot_status launch(const Call& call);
const char* last_error();

// Both steps, for the C ABI.
gt_aot_status run(const Stencil& stencil, const gt_aot_view* const* arrays,
                  const gt_aot_scalar* scalars, int64_t* sizes, const gt_aot_context* context);

struct DtypeInfo {
  const char* name;
  uint8_t size;
  uint8_t alignment;
};

inline constexpr DtypeInfo DTYPES[] = {
    {"an unknown dtype", 1, 1},
    {"bool", 1, 1},
    {"int8", 1, 1},
    {"int16", 2, 2},
    {"int32", 4, 4},
    {"int64", 8, 8},
    {"uint8", 1, 1},
    {"uint16", 2, 2},
    {"uint32", 4, 4},
    {"uint64", 8, 8},
    {"float32", 4, 4},
    {"float64", 8, 8},
    {"complex64", 8, 4},
    {"complex128", 16, 8},
};

template <class T>
inline gt_aot_scalar pack(T value) {
  gt_aot_scalar slot = {};
  __builtin_memcpy(slot.bytes, &value, sizeof value);
  return slot;
}

template <class T>
inline T unpack(const gt_aot_scalar& slot) {
  T value;
  __builtin_memcpy(&value, slot.bytes, sizeof value);
  return value;
}

}  // namespace gt_aot::api
