// What the Python dispatcher calls.
#include <algorithm>

#include "failure.hpp"
#include "machine.hpp"
#include "state.hpp"

namespace gt_aot::steps {
namespace {

Machine* make_machine(const Program& program) {
  Machine* made = nullptr;
  reporting(program.name, [&] { made = new Machine(program); });
  return made;
}

Outcome run_machine(Machine& machine, const Value* inputs, const Setting& setting, Caller& caller,
                    bool only_checks) {
  return reporting(machine.program.name, [&] {
    std::copy_n(inputs, machine.program.paths.count, machine.registers());
    machine.check(setting, caller);
    if (!only_checks) machine.run();
  });
}

Outcome save(Machine& machine, const Value* inputs, const Setting& setting, const char* file) {
  const Program& program = machine.program;
  return reporting(program.name, [&] { save_state(program, inputs, setting, file); });
}

}  // namespace

const PythonApi python_api = {make_machine, [](Machine* each) { delete each; }, run_machine, save};

}  // namespace gt_aot::steps
