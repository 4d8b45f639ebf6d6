// Lets the threads of a warp, each walking along a contiguous column, reach memory together.
#pragma once

#include <cuda_pipeline_primitives.h>

#include <gt_aot/kernel/math.hpp>

namespace gt_aot::cuda {

constexpr int warp_size = 32;
constexpr int window_steps = 16;

// Odd, which keeps the threads of a warp on different banks.
template <int Halo>
constexpr int window_slots = (window_steps + Halo) | 1;

template <int Count, int Halo>
using Windows = double[Count][warp_size * window_slots<Halo>];

// Some levels of a warp's columns, in shared memory. The whole warp makes each call but `[]`.
template <class T, int Halo, int Direction>
class Window {
  using Element = std::remove_const_t<T>;

 public:
  // `column` is null for a thread that has none. Only its levels from 0 to `levels` are touched.
  __device__ Window(double* memory, T* column, int64_t stride, int64_t levels, int64_t first)
      : memory_(reinterpret_cast<Element*>(memory)),
        column_(column),
        stride_(stride),
        levels_(levels),
        first_(first) {}

  __device__ Element& operator[](int slot) const { return of(threadIdx.x, slot); }

  // How many to take next, so that the runs from `slot` cover whole cache lines.
  __device__ int steps(int slot, int64_t left) const {
    const int into = (first_ + Direction * slot) & (window_steps - 1);
    return gt_aot::min<int64_t>(left, Direction > 0 ? window_steps - into : into + 1);
  }

  // The slots are ready after `wait_for_windows`.
  __device__ void load(int start, int count) const {
    for_each(start, count, [](Element& slot, T& element) {
      __pipeline_memcpy_async(&slot, &element, sizeof(T));
    });
  }

  __device__ void store(int start, int count) const {
    for_each(start, count, [](Element& slot, T& element) { element = slot; });
  }

  __device__ void advance(int steps, int halo) {
    __syncwarp();
    for (int slot = 0; slot < halo; ++slot) (*this)[slot] = (*this)[slot + steps];
    first_ += Direction * steps;
  }

 private:
  __device__ Element& of(int thread, int slot) const {
    return memory_[thread * window_slots<Halo> + slot];
  }

  template <class Move>
  __device__ void for_each(int start, int count, Move move) const {
    const int step = threadIdx.x % window_steps;
    const int64_t level = first_ + Direction * (start + step);
    const bool is_wanted = step < count && 0 <= level && level < levels_;
    __syncwarp();
#pragma unroll
    for (int pair = 0; pair < warp_size; pair += warp_size / window_steps) {
      const int owner = pair + threadIdx.x / window_steps;
      T* const column = reinterpret_cast<T*>(__shfl_sync(~0u, uint64_t(column_), owner));
      if (is_wanted && column) move(of(owner, start + step), column[level * stride_]);
    }
  }

  Element* memory_;
  T* column_;
  int64_t stride_, levels_, first_;
};

__device__ inline void wait_for_windows() {
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncwarp();
}

}  // namespace gt_aot::cuda
