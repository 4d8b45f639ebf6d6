// All that generated CUDA code needs.
#pragma once

#include <cuda_runtime.h>

#include <gt_aot/kernel/bounds_check.hpp>
#include <gt_aot/kernel/call.hpp>
#include <gt_aot/kernel/in_place.hpp>
#include <gt_aot/kernel/math.hpp>
#include <gt_aot/kernel/portable_math.hpp>
#include <gt_aot/kernel/threads.cuh>
#include <gt_aot/kernel/window.cuh>

namespace gt_aot::cuda {

class Call;
using Extents = std::initializer_list<int64_t>;

// Kernels step through their loops by the size of the grid, so any grid covers any domain.
struct Grid {
  dim3 blocks;
  dim3 threads;

  // The extents are those of the loops, the innermost last.
  static Grid over(const Call& call, Extents extents);
  // No more threads than run at once, for kernels that need memory for each.
  static Grid bounded(const Call& call, Extents extents);
  // The same in small blocks, which share few long-running threads evenly among multiprocessors.
  static Grid of_columns(const Call& call, Extents extents);
  // A warp for each block, and no more than run at once with so much shared memory each.
  static Grid of_warps(const Call& call, Extents extents, int64_t shared_bytes);
  static Grid single() { return {}; }

  int64_t block_count() const { return int64_t(blocks.x) * blocks.y * blocks.z; }
  int64_t thread_count() const { return block_count() * threads.x * threads.y * threads.z; }
};

// One thread for each point of up to three loops. Past a grid's limits it takes several launches.
struct Points {
  // The extents are those of the loops, the innermost last.
  Points(const Call& call, Extents extents);

  int depth;
  int64_t counts[3] = {1, 1, 1};  // the innermost first
  dim3 threads;
};

// How the caller holds truth values in an array's bytes.
class TruthRule {
 public:
  explicit TruthRule(const gt_aot_view& view)
      : deciding_bits_(view.flags & GT_AOT_LOW_BIT_LOGICALS ? 1 : 0xff) {}

  __host__ __device__ bool read(uint8_t byte) const { return byte & deciding_bits_; }
  // True is -1 where the lowest bit decides, and else 1.
  __host__ __device__ uint8_t byte(bool value) const { return value ? -deciding_bits_ : 0; }

 private:
  int deciding_bits_;
};

struct Device;

// Makes a GPU current, and afterwards leaves the thread with the context that it had, or with none.
class CurrentDevice {
 public:
  // -1 stands for the one that is current.
  explicit CurrentDevice(int wanted);
  CurrentDevice(const CurrentDevice&) = delete;
  ~CurrentDevice();

  int number() const { return number_; }

 private:
  int number_;
  bool has_switched_ = false;
  void* previous_context_ = nullptr;
};

// Everything here is queued on the caller's stream, and throws a `Fault` where CUDA refuses.
class Call : public Arguments {
 public:
  explicit Call(const gt_aot_launch& launch);
  Call(const Call&) = delete;

  template <class... Parameters>
  void launch(void (*kernel)(Parameters...), const Grid& grid,
              std::type_identity_t<Parameters>... arguments) const {
    void* addresses[] = {(void*)&arguments..., nullptr};
    launch_erased(reinterpret_cast<const void*>(kernel), grid, addresses);
  }

  template <class... Parameters>
  void launch(void (*kernel)(Corner, Parameters...), const Points& points,
              std::type_identity_t<Parameters>... arguments) const {
    Corner corner;
    void* addresses[] = {&corner, (void*)&arguments...};
    launch_over(reinterpret_cast<const void*>(kernel), points, corner, addresses);
  }

  // Joins what the blocks of a reduction left in `parts` to `total`.
  template <class T, class Join>
  void finish(const Grid& grid, const T* parts, T* total, Join) const {
    if (const int64_t count = grid.block_count())
      launch(join_parts<T, Join>, Grid{dim3(), dim3(most_threads)}, parts, count, total);
  }

  // False where no form of cudaMemcpy fits the steps, which count elements.
  template <class T>
  bool copy(Extents counts, T* target, Extents target_steps, const T* source,
            Extents source_steps) const {
    return copy_bytes(counts, sizeof(T), target, target_steps, source, source_steps);
  }

  // Waits for the stream. Needed only where data decides which kernels run.
  template <class T>
  T fetch(const T* place) const {
    T value;
    fetch_bytes(&value, place, sizeof value);
    return value;
  }

  template <class T, size_t Count>
  const T* address_of(const T (&constant)[Count]) const {
    return static_cast<const T*>(address_of_symbol(constant));
  }

  void* allocate(int64_t bytes) const;
  void release(void* memory) const noexcept;
  // Null for a table that is on the device already. Otherwise a copy, to be released.
  void* upload(const gt_aot_view& table, int64_t element, const void** first) const;
  void wait_if_asked() const;
  int64_t resident_threads() const;
  int64_t resident_warps(int64_t shared_bytes) const;

 private:
  friend class FaultWatch;

  bool is_capturing() const;
  void launch_erased(const void* kernel, const Grid& grid, void** arguments) const;
  void launch_over(const void* kernel, const Points& points, Corner& corner,
                   void** arguments) const;
  bool copy_bytes(Extents counts, int64_t element, void* target, Extents target_steps,
                  const void* source, Extents source_steps) const;
  void fetch_bytes(void* target, const void* source, size_t bytes) const;
  const void* address_of_symbol(const void* symbol) const;
  void refuse_capture(const char* why) const;

  cudaStream_t stream_;
  CurrentDevice current_;
  const Device* device_;
};

template <class T>
class Scratch {
 public:
  Scratch(const Call& call, int64_t count, int64_t copies)
      : call_(call),
        count_(count),
        start_(static_cast<T*>(
            call.allocate(saturated_product(saturated_product(count, copies), sizeof(T))))) {}
  Scratch(const Scratch&) = delete;
  ~Scratch() { call_.release(start_); }

  T* of(int64_t copy) const { return start_ + copy * count_; }
  operator T*() const { return start_; }

 private:
  const Call& call_;
  int64_t count_;
  T* start_;
};

// A neighbour table on the device. One on the host is copied anew for each call.
template <class T>
class Table {
 public:
  Table(const Call& call, const gt_aot_view& view)
      : call_(call), copy_(call.upload(view, sizeof(T), &first_)) {}
  Table(const Table&) = delete;
  ~Table() { call_.release(copy_); }

  const T* first() const { return static_cast<const T*>(first_); }

 private:
  const Call& call_;
  const void* first_ = nullptr;
  void* copy_;
};

// Stands around the launch of a kernel that checks indices.
class FaultWatch {
 public:
  explicit FaultWatch(const Call& call);

  operator RecordsFault() const { return {first_}; }
  // Waits for the kernel, so that no later one works on what a failed one left unwritten.
  void report() const;

 private:
  const Call& call_;
  Scratch<gt_aot_index_fault> first_;
};

gt_aot_status enter(const gt_aot_launch* launch, void (*run)(const Call&),
                    CopiedAliases aliases = {}) noexcept;

}  // namespace gt_aot::cuda
