// The constant tables that describe a step, as in gt_aot/step.py, and the values that it works on.
// Private to one build.
#pragma once

#include <gt_aot/step.h>

#include <gt_aot/table.hpp>

namespace gt_aot::steps {

// `unknown` stands, during the check before a call, for what only the call will tell.
enum class Kind : uint8_t { missing, unknown, none, number, text, array, object, handle };

// Which operations Python would allow on an array. A host's allows all.
enum class Flavour : uint8_t { plain, field, foreign, hosts };

struct Array {
  gt_aot_view view;
  const char* dimension_names[GT_AOT_MAX_RANK];  // null where there are none
  Flavour flavour;
  bool has_skip_values;
  int32_t owner;  // the `source` of the array that it is a view of, or -1
};

struct Value {
  Kind kind = Kind::missing;
  uint8_t dtype = 0;
  bool is_weak = false;    // Python's own bool, int or float, which takes the other operand's type
  bool on_device = false;  // a number at `address`
  int32_t source = -1;     // the path that it came from, if it is still the same object
  union {
    int64_t integer = 0;
    double real;  // also of a float32
    const char* text;
    const Array* array;
    void* address;
  };
  uintptr_t identity = 0;  // as Python's `id`, or 0
};

// clang-format off
enum class Code : uint8_t {
  add, sub, mul, truediv, floordiv, mod, pow, and_, or_, xor_, lshift, rshift,
  eq, ne, lt, le, gt, ge, maximum, minimum,
  neg, pos, invert, abs, truth, not_, int_, float_, round, item, cast, math, numpy,
  is_, is_none, is_array, rank, extent, dtype, ndarray, transpose, index, part, place,
  select, branch, assume, assume_same, assume_apart, refuse, refuse_host, fail,
  allocate, allocate_like, assign, reduce, stencil, callback, event, store,
};
// clang-format on

struct Instruction {
  Code code;
  int32_t target;
  int32_t first, count;  // in `Program::operands`
  int32_t detail, more;
  const char* text;
  const char* spelling;
};

struct Constant {
  Kind kind;
  uint8_t dtype;
  int64_t integer;
  double real;
  const char* text;
};

enum PathTrait : uint8_t {
  OPERAND = 1,
  ASSIGNED = 2,
  OPAQUE = 4,
  KEYWORD = 8,
  TABLE = 16,
  REVERSED = 32,
  WEAK = 64,
};

struct Path {
  const char* name;
  const char* short_name;
  int32_t parent, link, alias_class, fallback;
  uint8_t traits;
  uint8_t dtype;  // as declared, or 0
};

template <class T>
struct Span {
  const T* items;
  int count;

  const T* begin() const { return items; }
  const T* end() const { return items + count; }
  const T& operator[](int at) const { return items[at]; }
};

struct Program {
  const char* name;
  const char* digest;
  Span<Path> paths;
  Span<Constant> constants;
  Span<Instruction> instructions;
  Span<int32_t> variants;
  Span<const char*> callbacks;
  const int32_t* operands;
  const api::Stencil* const* stencils;
  int register_count, buffer_count;
};

extern const Span<const Program*> programs;

// Where and for whom a call runs.
struct Setting {
  api::Language language;
  void* stream = nullptr;
  int gpu = -1;
  bool synchronize = false;
};

// What a step does to the world beyond its arrays.
class Caller {
 public:
  // Of `callback`, `event` and `store`. False stops the step, and the caller knows why.
  virtual bool act(const Instruction& instruction, const Value* operands, Value& result) = 0;
  // Null, or why `act` would fail.
  virtual const char* objection(const Instruction&, const Value*) { return nullptr; }

 protected:
  ~Caller() = default;
};

struct Outcome {
  gt_aot_status status = GT_AOT_OK;
  bool is_assumption = false;       // it failed before anything was written, and Python can go on
  const char* exception = nullptr;  // the class that the step's source raises
};

class Machine;

// What the Python dispatcher needs of the API library. Each takes one value for each path.
struct PythonApi {
  Machine* (*make)(const Program&);
  void (*free)(Machine*);
  Outcome (*run)(Machine&, const Value* inputs, const Setting&, Caller&, bool only_checks);
  Outcome (*save)(Machine&, const Value* inputs, const Setting&, const char* file);
};

extern const PythonApi python_api;

// The C ABI, less the model's prefix.
gt_aot_status make(const char* name, gt_aot_step** step);
void free(gt_aot_step* step);
gt_aot_status load(gt_aot_step* step, const char* file, int device);
gt_aot_status set(gt_aot_step* step, const gt_aot_value* value, const gt_aot_context* context);
gt_aot_status get(gt_aot_step* step, const char* name, gt_aot_value* value,
                  const gt_aot_context* context);
gt_aot_status read(gt_aot_step* step, const char* name, const gt_aot_view* into,
                   const gt_aot_context* context);
gt_aot_status on(gt_aot_step* step, const char* name, gt_aot_callback* callback, void* user_data);
gt_aot_status run(gt_aot_step* step, const gt_aot_value* keywords, int64_t count,
                  const gt_aot_context* context);

}  // namespace gt_aot::steps
