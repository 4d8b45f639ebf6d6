// A step's fills, copies and reductions on the GPU, and its memory there.
#include <gt_aot/kernel/cuda.cuh>

#include "elements.hpp"

namespace gt_aot::steps {
namespace {

constexpr int threads = 256;

void check(cudaError_t error, const char* doing) {
  if (error == cudaSuccess) return;
  cudaGetLastError();
  Fault::raise(error == cudaErrorMemoryAllocation ? GT_AOT_MEMORY_ERROR : GT_AOT_RUNTIME_ERROR,
               "%s failed: %s", doing, cudaGetErrorString(error));
}

__device__ int64_t first_number() { return int64_t(blockIdx.x) * threads + threadIdx.x; }
__device__ int64_t thread_count() { return int64_t(gridDim.x) * threads; }

cuda::Grid grid_for(int64_t count, int64_t most_blocks) {
  const int64_t blocks = (count + threads - 1) / threads;
  return {dim3(blocks < most_blocks ? blocks : most_blocks), dim3(threads)};
}

template <class T>
__global__ void copy(Loops loops, T immediate) {
  const T* source = static_cast<const T*>(loops.source.data);
  for (int64_t n = first_number(), count = loops.count(); n < count; n += thread_count()) {
    static_cast<T*>(loops.target.data)[loops.offset(loops.target, n)] =
        source ? source[loops.offset(loops.source, n)] : immediate;
  }
}

__global__ void convert(Loops loops) {
  for (int64_t n = first_number(), count = loops.count(); n < count; n += thread_count())
    loops.target.store(loops.offset(loops.target, n), loops.source, loops.offset(loops.source, n));
}

void assign(const cuda::Call& call, const Loops& loops) {
  const cuda::Grid grid = grid_for(loops.count(), 1 << 16);
  if (loops.target.dtype != loops.source.dtype) return call.launch(convert, grid, loops);
  const auto as = [&](auto immediate) {
    memcpy(&immediate, &loops.source.immediate, sizeof immediate);
    call.launch(copy<decltype(immediate)>, grid, loops, immediate);
  };
  switch (api::DTYPES[loops.target.dtype].size) {
    case 1:
      return as(uint8_t());
    case 2:
      return as(uint16_t());
    case 4:
      return as(uint32_t());
    case 8:
      return as(uint64_t());
    default:
      return as(Bytes16());
  }
}

template <class T>
__device__ T joined(Reduction kind, T a, T b) {
  if (kind == Reduction::sum || kind == Reduction::mean) return a + b;
  return kind == Reduction::max || kind == Reduction::any ? maximum(a, b) : minimum(a, b);
}

// With long rows, a block takes a piece of one at a time, and divides only to find its start.
template <class Source, class T>
__device__ T joined_by_rows(const Loops& loops, Reduction kind, bool is_absolute, T own) {
  constexpr int64_t piece = 4 * threads;
  const int64_t length = loops.shape[0], stride = loops.source.stride[0];
  const int64_t in_row = (length + piece - 1) / piece, pieces = loops.count() / length * in_row;
  for (int64_t number = blockIdx.x; number < pieces; number += gridDim.x) {
    const int64_t row = number / in_row, first = (number - row * in_row) * piece + threadIdx.x;
    const Source* const start =
        static_cast<const Source*>(loops.source.data) + loops.offset(loops.source, row * length);
    Source loaded[piece / threads];
#pragma unroll
    for (int at = 0; at < piece / threads; ++at)
      loaded[at] = start[minimum<int64_t>(first + at * threads, length - 1) * stride];
#pragma unroll
    for (int at = 0; at < piece / threads; ++at) {
      const T x = is_absolute ? magnitude(T(loaded[at])) : T(loaded[at]);
      own = first + at * threads < length ? joined(kind, own, x) : own;
    }
  }
  return own;
}

// Each block leaves one part. The last launch has one block, and `divisor` makes its sum a mean.
template <class T>
__global__ void reduce(Loops loops, Reduction kind, bool is_absolute, int64_t divisor) {
  const auto element = [&](int64_t number) {
    const int64_t offset = loops.offset(loops.source, number);
    if (kind == Reduction::any || kind == Reduction::all)
      return T(loops.source.load<double>(offset) != 0);
    const T x = loops.source.load<T>(offset);
    return is_absolute ? magnitude(x) : x;
  };
  const int64_t count = loops.count();
  const bool is_extreme = kind == Reduction::max || kind == Reduction::min;
  T own = is_extreme ? element(0) : T(kind == Reduction::all);
  const bool has_long_rows = count && loops.shape[0] >= threads && kind <= Reduction::mean;
  if (has_long_rows && loops.source.dtype == GT_AOT_FLOAT64) {
    own = joined_by_rows<double>(loops, kind, is_absolute, own);
  } else if (has_long_rows && loops.source.dtype == GT_AOT_FLOAT32) {
    own = joined_by_rows<float>(loops, kind, is_absolute, own);
  } else {
    for (int64_t n = first_number(); n < count; n += thread_count())
      own = joined(kind, own, element(n));
  }

  __shared__ T parts[threads];
  parts[threadIdx.x] = own;
  for (int distance = threads / 2; distance; distance /= 2) {
    __syncthreads();
    if (threadIdx.x < distance)
      parts[threadIdx.x] = own = joined(kind, own, parts[threadIdx.x + distance]);
  }
  if (threadIdx.x) return;
  if (divisor != 1) own /= T(divisor);
  with_type(loops.target.dtype, [&](auto zero) {
    static_cast<decltype(zero)*>(loops.target.data)[blockIdx.x] = decltype(zero)(own);
  });
}

template <class T>
void reduce_as(const cuda::Call& call, const DeviceRequest& request, int dtype) {
  const int64_t count = request.loops.count();
  const cuda::Grid grid = grid_for(count / 4 + 1, REDUCTION_PARTS);
  Loops first = request.loops, last = request.loops;
  first.target = last.source = {request.device_memory, dtype, 0xff, {1}, {}};
  last.rank = 1;
  last.shape[0] = grid.blocks.x;
  call.launch(reduce<T>, grid, first, request.reduction, request.is_absolute, 1);
  const int64_t divisor = request.reduction == Reduction::mean ? count : 1;
  call.launch(reduce<T>, grid_for(1, 1), last, request.reduction, false, divisor);
}

void reduce_all(const cuda::Call& call, const DeviceRequest& request) {
  const int dtype = request.loops.target.dtype;
  if (is_real(dtype)) return reduce_as<double>(call, request, GT_AOT_FLOAT64);
  if (dtype == GT_AOT_UINT64) return reduce_as<uint64_t>(call, request, dtype);
  reduce_as<int64_t>(call, request, GT_AOT_INT64);
}

template <class T>
__global__ void combine(T* result, Elements first, Elements second, Code code) {
  const T a = first.load<T>(0), b = second.load<T>(0);
  *result = code == Code::add       ? a + b
            : code == Code::sub     ? a - b
            : code == Code::mul     ? a * b
            : code == Code::truediv ? a / b
            : code == Code::maximum ? maximum(a, b)
                                    : minimum(a, b);
}

template <class T>
void combine_as(const cuda::Call& call, const DeviceRequest& request) {
  call.launch(combine<T>, cuda::Grid::single(), static_cast<T*>(request.loops.target.data),
              request.loops.source, request.second, request.code);
}

// A first call may come while a graph is being captured.
void allocate(DeviceRequest& request) {
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  cudaThreadExchangeStreamCaptureMode(&mode);
  const cudaError_t error = cudaMalloc(&request.device_memory, request.bytes);
  cudaThreadExchangeStreamCaptureMode(&mode);
  check(error, "allocating memory on the GPU");
}

void wait_for(cudaStream_t stream) {
  cudaStreamCaptureStatus status;
  check(cudaStreamIsCapturing(stream, &status), "reading the stream's state");
  if (status != cudaStreamCaptureStatusNone) {
    Fault::raise(
        GT_AOT_RUNTIME_ERROR,
        "it cannot be captured in a CUDA graph, since the host needs a value from the GPU");
  }
  check(cudaStreamSynchronize(stream), "a kernel");
}

void transfer(cudaStream_t stream, void* target, const void* source, int64_t bytes) {
  wait_for(stream);
  check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream), "a copy");
  wait_for(stream);
}

void serve(const cuda::Call& call) {
  DeviceRequest& request = *call.scalar<DeviceRequest*>(0);
  const cudaStream_t stream = call.scalar<cudaStream_t>(1);
  switch (request.verb) {
    case DeviceRequest::Verb::allocate:
      return allocate(request);
    case DeviceRequest::Verb::release:
      return check(cudaFree(request.device_memory), "freeing memory on the GPU");
    case DeviceRequest::Verb::upload:
      return transfer(stream, request.device_memory, request.host_memory, request.bytes);
    case DeviceRequest::Verb::download:
      return transfer(stream, request.host_memory, request.device_memory, request.bytes);
    case DeviceRequest::Verb::wait:
      return;
    case DeviceRequest::Verb::assign:
      return assign(call, request.loops);
    case DeviceRequest::Verb::reduce:
      return reduce_all(call, request);
    case DeviceRequest::Verb::combine:
      return request.loops.target.dtype == GT_AOT_FLOAT32 ? combine_as<float>(call, request)
                                                          : combine_as<double>(call, request);
  }
}

}  // namespace

GT_AOT_KERNEL gt_aot_status gt_aot_step_device(const gt_aot_launch* launch) {
  return cuda::enter(launch, serve);
}

}  // namespace gt_aot::steps
