#pragma once

#include <cuda_runtime.h>

#include <gt_aot/view.hpp>
#include <vector>

// Owns the driver's arrays on the GPU, and the stream that all their work is queued on.
class Memory {
 public:
  Memory() { check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking)); }
  Memory(const Memory&) = delete;
  ~Memory() {
    for (void* array : arrays_) cudaFree(array);
    cudaStreamDestroy(stream_);
  }

  double* zeros(std::size_t count) {
    void*& array = arrays_.emplace_back();
    check(cudaMalloc(&array, count * sizeof(double)));
    check(cudaMemsetAsync(array, 0, count * sizeof(double), stream_));
    return static_cast<double*>(array);
  }

  template <class View>
  View place(const View& view) const {
    return view.on_gpu();
  }

  gt_aot::context context() const { return gt_aot::context(stream_); }

  std::vector<double> fetch(const double* data, std::size_t count) const {
    std::vector<double> values(count);
    check(cudaMemcpyAsync(values.data(), data, count * sizeof(double), cudaMemcpyDefault, stream_));
    check(cudaStreamSynchronize(stream_));
    return values;
  }

 private:
  static void check(cudaError_t status) {
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
  }

  cudaStream_t stream_;
  std::vector<void*> arrays_;
};
