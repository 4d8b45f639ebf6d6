// What a host's step holds for each path, and the file in which Python hands that over.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "memory.hpp"

namespace gt_aot::steps {

struct Slot {
  Value value;  // of an array, `array` points here
  Array array;
  bool is_saved;  // an array of the file's mesh, which only one of its shape may replace
};

struct State {
  std::vector<Slot> slots;
  std::deque<Buffer> blocks;
  std::deque<std::string> texts;
};

// What a step has before any file is loaded.
State initial_state(const Program& program, const Value* registers);

// Arrays that share memory still do once they are loaded.
void save_state(const Program& program, const Value* inputs, const Setting& setting,
                const char* file);
// Into an initial state. What the file lacks stays as it is there.
void load_state(const Program& program, State& state, const char* file, int device);

}  // namespace gt_aot::steps
