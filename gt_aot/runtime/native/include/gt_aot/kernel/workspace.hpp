// Memory for temporaries. Each calling thread keeps its own, and reuses it from call to call.
#pragma once

#include <gt_aot/kernel/call.hpp>

namespace gt_aot::cpu {

using Call = Arguments;

// Taken and given back in the order of a stack.
void* take_workspace(int64_t bytes);
void return_workspace() noexcept;

template <class T>
class Scratch {
 public:
  Scratch(const Call&, int64_t count, int64_t copies)
      : pitch_(padded(saturated_product(count, sizeof(T)))),
        start_(static_cast<char*>(take_workspace(saturated_product(pitch_, copies)))) {}
  Scratch(const Scratch&) = delete;
  ~Scratch() { return_workspace(); }

  T* of(int64_t copy) const { return reinterpret_cast<T*>(start_ + copy * pitch_); }
  operator T*() const { return of(0); }

 private:
  // No two threads share a cache line.
  static int64_t padded(int64_t bytes) { return saturated_product(bytes / 128 + 1, 128); }

  int64_t pitch_;
  char* start_;
};

}  // namespace gt_aot::cpu
