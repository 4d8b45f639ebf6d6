// GT_AOT_PROFILE: times each call, and reports as the process ends.
#pragma once

#include "launch.hpp"

namespace gt_aot::api {

// Reads the variable. False, with the message set, for a value that cannot be used.
bool start_profile(const Call& call, bool& is_wanted);

gt_aot_status launch_timed(const Call& call);

// The calls of one stencil on one device.
struct Total {
  const Stencil* stencil;
  int device;
  int64_t calls;
  double seconds, bytes;
};

// One call. Times are in seconds.
struct Interval {
  const Total* total;
  uintptr_t track;  // its thread, or its stream on the GPU
  double start, length;
};

// A growing array, for a library that does without the C++ runtime.
template <class T>
struct List {
  T* items;
  int64_t count, capacity;

  bool add(const T& item) {
    if (count == capacity) {
      void* const larger = __builtin_realloc(items, (2 * capacity + 64) * sizeof(T));
      if (!larger) return false;
      items = static_cast<T*>(larger), capacity = 2 * capacity + 64;
    }
    return items[count++] = item, true;
  }
  T* begin() const { return items; }
  T* end() const { return items + count; }
};

struct Profile {
  List<Total*> totals;
  List<Interval> intervals;
  int rank;    // -1 outside MPI
  char* file;  // null for the table alone
  double start;
};

void print_table(const Profile& profile);
void write_trace(const Profile& profile);

}  // namespace gt_aot::api
