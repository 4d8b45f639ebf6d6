// Runs a step's instructions, twice for each call.
//
// The first pass checks the assumptions and the stencils' arguments, and writes nothing. There,
// what depends on an array's contents or on a callback is unknown, and a branch on it takes both
// sides. The second pass does the work, and checks only what the first could not.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "memory.hpp"
#include "passed_calls.hpp"

namespace gt_aot::steps {

class Machine {
 public:
  explicit Machine(const Program& program);

  const Program& program;

  // One for each path, to be filled before a call, and then the constants.
  Value* registers() { return registers_.data(); }
  void check(const Setting& setting, Caller& caller);
  // After `check`.
  void run();

  // It waits for the GPU if the number lies there. An array with no dimensions is a number too.
  Value fetched(const Value& value, const Setting& setting) const;

 private:
  struct Site {
    explicit Site(const api::Stencil& stencil)
        : passed(stencil), sizes(stencil.size_count), results(stencil.result_count) {}

    PassedCalls passed;
    std::vector<int64_t> sizes;
    std::vector<Array> results;
    int device = GT_AOT_CPU;
    bool is_checked = false, is_in_place = false;
  };

  void check_variant(int number);
  void execute_variant(int number);
  void execute(int first, int end);
  void execute_one(const Instruction& each);
  Value compute(const Instruction& each);
  void branch(const Instruction& each, int at);
  void assume(const Instruction& each);
  void assume_apart(const Instruction& each);
  Value act(const Instruction& each);
  Value arithmetic(const Instruction& each);
  Value on_device(const Instruction& each, Code code, const Value& a, const Value& b);

  // In machine_arrays.cpp
  Value inspect(const Instruction& each);
  Value view(const Instruction& each);
  Value allocate(const Instruction& each);
  void assign(const Instruction& each);
  Value reduce(const Instruction& each);
  Value element(const Instruction& each, const gt_aot_view& view);
  Elements elements_of_number(const Value& number) const;
  void* memory(int buffer, int64_t bytes, int device);
  void* cell(const Instruction* each);
  Value keep(const Instruction& each, const Array& array);

  // In machine_stencils.cpp
  void call_stencil(const Instruction& each);
  const gt_aot_view* argument(const Instruction& each, int at, const api::ArraySpec& spec);
  gt_aot_scalar scalar(const Instruction& each, int at, const api::ScalarSpec& spec);
  bool is_settled(const Instruction& each, const api::Stencil& stencil);
  void make_results(const Instruction& each, Site& site, const api::Stencil& stencil);
  [[noreturn]] GT_AOT_COLD void refuse_argument(const Instruction& each, const char* name,
                                                gt_aot_status status, const std::string& cause);
  [[noreturn]] void refuse_call(const Instruction& each, gt_aot_status status, std::string cause);

  int register_of(const Instruction& each, int at) const {
    return program.operands[each.first + at];
  }
  Value& operand(const Instruction& each, int at) { return registers_[register_of(each, at)]; }
  // The operand, unless it is absent.
  const Value& present(const Instruction& each, int at) {
    const Value& value = operand(each, at);
    if (value.kind == Kind::missing) refuse_absence(each, at);
    return value;
  }
  [[noreturn]] GT_AOT_COLD void refuse_absence(const Instruction& each, int at);
  const Array& array(const Instruction& each, int at);
  const char* text(const Instruction& each, int at);
  int64_t integer(const Instruction& each, int at);
  bool has_unknown(const Instruction& each, int first = 0);
  // The path that it came from, in backquotes.
  std::string name_of(const Instruction& each, int at);
  [[noreturn]] void refuse_operand(const Instruction& each, int at, const char* wanted);

  std::vector<Value> registers_, operands_;
  std::vector<std::pair<uintptr_t, int>> identities_;
  std::vector<std::unique_ptr<Array>> arrays_;  // by instruction
  std::vector<std::unique_ptr<Site>> sites_;    // by instruction
  std::vector<Buffer> buffers_;                 // the program's, then for copies, then the cells
  Setting setting_ = {};
  Caller* caller_ = nullptr;
  int variant_ = 0;
  int doubt_ = 0;  // how many branches on unknown values enclose this point
  bool is_checking_ = false, has_grown_ = false, has_used_gpu_ = false;
};

inline bool is_number(const Value& value) {
  return value.kind == Kind::number || (value.kind == Kind::array && value.array->view.rank == 0);
}

// The check before a call cannot know it.
inline bool is_read_late(const Value& value) {
  return value.kind == Kind::number ? value.on_device
                                    : value.kind == Kind::unknown || is_number(value);
}

inline bool is_on_device(const Value& value) {
  return value.kind == Kind::array ? value.array->view.device == GT_AOT_CUDA : value.on_device;
}

}  // namespace gt_aot::steps
