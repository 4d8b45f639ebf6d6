// Elements of any dtype, and the loops over them, for the host and the GPU alike.
#pragma once

#include <string.h>

#include <gt_aot/step_program.hpp>

#ifdef __CUDACC__
#define GT_AOT_ANYWHERE __host__ __device__ inline
#else
#define GT_AOT_ANYWHERE inline
#endif

namespace gt_aot::steps {

GT_AOT_ANYWHERE bool is_real(int dtype) {
  return dtype == GT_AOT_FLOAT32 || dtype == GT_AOT_FLOAT64;
}

struct Bytes16 {
  uint64_t halves[2];
};

// Calls `work` with a zero of the dtype, which is no complex one.
template <class Work>
GT_AOT_ANYWHERE auto with_type(int dtype, const Work& work) {
  switch (dtype) {
    case GT_AOT_INT8:
      return work(int8_t());
    case GT_AOT_INT16:
      return work(int16_t());
    case GT_AOT_INT32:
      return work(int32_t());
    case GT_AOT_INT64:
      return work(int64_t());
    case GT_AOT_BOOL:
    case GT_AOT_UINT8:
      return work(uint8_t());
    case GT_AOT_UINT16:
      return work(uint16_t());
    case GT_AOT_UINT32:
      return work(uint32_t());
    case GT_AOT_UINT64:
      return work(uint64_t());
    case GT_AOT_FLOAT32:
      return work(float());
    default:
      return work(double());
  }
}

// An array in memory, or one number that travels with a request.
struct Elements {
  void* data;  // null for `immediate`
  int32_t dtype;
  int32_t deciding_bits;  // of a boolean's byte
  int64_t stride[GT_AOT_MAX_RANK];
  Bytes16 immediate;

  template <class To>
  GT_AOT_ANYWHERE To load(int64_t offset) const {
    return with_type(dtype, [&](auto element) {
      if (data) {
        element = static_cast<const decltype(element)*>(data)[offset];
      } else {
        memcpy(&element, &immediate, sizeof element);
      }
      return dtype == GT_AOT_BOOL ? To((int(element) & deciding_bits) != 0) : To(element);
    });
  }

  GT_AOT_ANYWHERE void store(int64_t offset, const Elements& source, int64_t from) const {
    with_type(dtype, [&](auto zero) {
      using T = decltype(zero);
      static_cast<T*>(data)[offset] =
          dtype == GT_AOT_BOOL ? T(source.load<double>(from) != 0) : source.load<T>(from);
    });
  }
};

// A loop nest over a target and a source, with the fastest dimension first.
struct Loops {
  int32_t rank;
  int64_t shape[GT_AOT_MAX_RANK];
  Elements target, source;

  GT_AOT_ANYWHERE int64_t count() const {
    int64_t product = 1;
    for (int d = 0; d < rank; ++d) product *= shape[d];
    return product;
  }

  // Of the element with that number.
  GT_AOT_ANYWHERE int64_t offset(const Elements& of, int64_t number) const {
    int64_t sum = 0;
    for (int d = 0; d < rank - 1; number /= shape[d++]) sum += number % shape[d] * of.stride[d];
    return sum + number * of.stride[rank - 1];
  }
};

enum class Reduction : uint8_t { max, min, sum, mean, any, all };

// As NumPy's, these give NaN if either operand is one.
template <class T>
GT_AOT_ANYWHERE T maximum(T a, T b) {
  return a != a || a > b ? a : b;
}

template <class T>
GT_AOT_ANYWHERE T minimum(T a, T b) {
  return a != a || a < b ? a : b;
}

template <class T>
GT_AOT_ANYWHERE T magnitude(T x) {
  return x > T(0) ? x : T(T(0) - x);
}

// What the API library asks of the CUDA library. Its address is the launch's one scalar.
struct DeviceRequest {
  enum class Verb { allocate, release, upload, download, wait, assign, reduce, combine } verb;
  void* device_memory;  // `allocate` sets it. For `reduce`, REDUCTION_PARTS × 8 bytes.
  void* host_memory;
  int64_t bytes;
  Loops loops;
  Elements second;  // of `combine`
  Code code;
  Reduction reduction;
  bool is_absolute;
};

constexpr int REDUCTION_PARTS = 1024;

}  // namespace gt_aot::steps
