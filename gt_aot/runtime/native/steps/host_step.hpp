// A step as C, C++ and Fortran hold it: the machine, and a stand-in for Python's objects.
//
// Each path has a slot. The links of an object are the slots under the path that it came from, its
// `source`. So moving an object to another slot moves all that it holds, as in Python.
#pragma once

#include <map>
#include <set>

#include "machine.hpp"
#include "state.hpp"

namespace gt_aot::steps {

class HostStep final : public Caller {
 public:
  explicit HostStep(const Program& program);

  const Program& program;

  void load(const char* file, int device);
  void set(const gt_aot_value& value, const Setting& setting);
  gt_aot_value get(const char* name, const Setting& setting);
  void read(const char* name, const gt_aot_view& into, const Setting& setting);
  void on(const char* name, gt_aot_callback* callback, void* user_data);
  void run(const gt_aot_value* keywords, int64_t count, const Setting& setting);

 private:
  struct Callback {
    gt_aot_callback* function;
    void* user_data;
  };

  bool act(const Instruction& instruction, const Value* operands, Value& result) override;
  const char* objection(const Instruction& instruction, const Value* operands) override;
  void call_back(const Instruction& instruction, const Value* operands, Value& result);
  void store(int slot, const Value& value);
  void keep_device_numbers();
  void bind(const gt_aot_value* keywords, int64_t count);

  std::vector<int> paths_named(const char* name) const;
  int slot_under(int parent_slot, int path) const;
  int slot_of(int path) const;
  void refuse_if_running() const;
  // `room` takes an array.
  Value imported(const gt_aot_value& given, int path, const Slot& slot, const Setting& setting,
                 Array& room);
  gt_aot_value exported(const Value& value, const Setting& setting) const;

  Machine machine_;
  State state_;
  std::map<std::pair<int, int>, int> children_;  // by parent and link
  std::vector<bool> has_children_;
  std::vector<int> operands_, keywords_;
  std::vector<int> slots_at_start_;  // of each path, as the call began
  std::vector<Array> arrays_at_start_;
  std::vector<Callback> callbacks_;
  std::vector<gt_aot_value> arguments_;
  std::vector<int> slots_on_device_;
  std::set<std::string> texts_;
  std::string objection_;
  Buffer cells_;
  Setting setting_ = {};
  bool is_running_ = false, has_moved_ = true;
};

}  // namespace gt_aot::steps
