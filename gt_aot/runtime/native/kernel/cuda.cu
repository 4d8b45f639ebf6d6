// The host side of GPU calls. One file, since nvcc takes seconds to start on each.
#include <dlfcn.h>
#include <pthread.h>

#include <cstdlib>
#include <gt_aot/kernel/cuda.cuh>
#include <gt_aot/kernel/fault.inc>
#include <gt_aot/kernel/in_place.inc>

#define GT_AOT_TEXT_OF(...) #__VA_ARGS__
#define GT_AOT_TEXT(...) GT_AOT_TEXT_OF(__VA_ARGS__)

namespace gt_aot::cuda {

struct Device {
  bool is_ready;
  cudaMemPool_t pool;  // null where the GPU has no memory pools, as some virtual ones have not
  int64_t processors;
  int64_t resident_threads;
  int64_t blocks_per_processor;
  int64_t shared_bytes_per_processor;
};

namespace {

constexpr int most_devices = 64;
// cudaMemcpy2D falls far behind a kernel on shorter rows.
constexpr int64_t least_row_bytes = 1024;

constexpr int64_t threads_per_processor = 2048;  // near enough, for choosing a grid
constexpr int64_t most_points_per_thread = 8;
constexpr int64_t most_blocks_on_an_axis = 65535;  // of y and z
// So many blocks along a row go through all rows before the next begin. What neighbouring rows
// share is then still in the L2 cache.
constexpr int64_t blocks_in_a_group = 32;
// A block's registers are free only when its last warp ends, so large kernels want small blocks.
constexpr unsigned threads_for_points = 128;
constexpr unsigned threads_for_columns = 64;
constexpr int64_t reserved_bytes = 1024;  // of shared memory, by CUDA, for each block

__global__ void probe() {}

void check(cudaError_t error, const char* doing) {
  if (error == cudaSuccess) return;
  cudaGetLastError();  // or the next call would meet it again
  const bool is_memory = error == cudaErrorMemoryAllocation;
  Fault::raise(is_memory ? GT_AOT_MEMORY_ERROR : GT_AOT_RUNTIME_ERROR, "%s failed: %s (%s)", doing,
               cudaGetErrorString(error), cudaGetErrorName(error));
}

int attribute(cudaDeviceAttr which, int device) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, device), "reading the GPU's properties");
  return value;
}

void require_code_for(int device) {
  cudaFuncAttributes unused;
  const cudaError_t error = cudaFuncGetAttributes(&unused, probe);
  if (error != cudaErrorNoKernelImageForDevice && error != cudaErrorInvalidDeviceFunction)
    return check(error, "loading the kernels");
  cudaGetLastError();
  cudaDeviceProp properties;
  check(cudaGetDeviceProperties(&properties, device), "reading the GPU's properties");
  const int architecture = 10 * properties.major + properties.minor;
  Fault::raise(GT_AOT_RUNTIME_ERROR,
               "it was built for CUDA architecture %s (in tenths), but this %s is %d. Add %d to "
               "`cuda-arch` and build again",
               GT_AOT_TEXT(__CUDA_ARCH_LIST__), properties.name, architecture, architecture);
}

// Private, so that the host's own pool keeps its settings. It never gives memory back.
cudaMemPool_t make_pool(int device) {
  cudaMemPoolProps properties = {};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device};
  cudaMemPool_t pool;
  check(cudaMemPoolCreate(&pool, &properties), "making a memory pool");
  uint64_t keep = UINT64_MAX;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep),
        "making a memory pool");
  int never = 0;  // one stream must not wait for another's temporaries
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolReuseAllowInternalDependencies, &never),
        "making a memory pool");
  return pool;
}

// Held while a device is prepared. The first call may well come while a graph is being captured.
class Preparing {
 public:
  Preparing() {
    pthread_mutex_lock(&mutex_);
    cudaThreadExchangeStreamCaptureMode(&mode_);
  }
  ~Preparing() {
    cudaThreadExchangeStreamCaptureMode(&mode_);
    pthread_mutex_unlock(&mutex_);
  }

 private:
  static inline pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

const Device& prepared(int number) {
  static Device devices[most_devices];
  if (number >= most_devices)
    Fault::raise(GT_AOT_RUNTIME_ERROR, "GPU %d is past the limit of %d", number, most_devices);
  Device& device = devices[number];
  if (__atomic_load_n(&device.is_ready, __ATOMIC_ACQUIRE)) return device;
  const Preparing preparing;
  if (!device.is_ready) {
    require_code_for(number);
    device.processors = attribute(cudaDevAttrMultiProcessorCount, number);
    device.resident_threads =
        device.processors * attribute(cudaDevAttrMaxThreadsPerMultiProcessor, number);
    device.blocks_per_processor = attribute(cudaDevAttrMaxBlocksPerMultiprocessor, number);
    device.shared_bytes_per_processor =
        attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor, number);
    device.pool = attribute(cudaDevAttrMemoryPoolsSupported, number) ? make_pool(number) : nullptr;
    __atomic_store_n(&device.is_ready, true, __ATOMIC_RELEASE);
  }
  return device;
}

int64_t divide_up(int64_t a, int64_t b) { return (a - 1) / b + 1; }

// The widest power of two that leaves few threads past the end of a row.
unsigned width_for(int64_t extent, unsigned most, unsigned least) {
  unsigned width = most;
  while (width > least && 8 * (divide_up(extent, width) * width - extent) > extent) width /= 2;
  return width;
}

// `counts` has the innermost loop first.
dim3 block_for(const int64_t (&counts)[3], int depth, unsigned size, bool spans_rows) {
  dim3 threads;
  const unsigned widest = spans_rows ? min(size, 64u) : size;
  threads.x = depth > 1 ? width_for(counts[0], widest, counts[0] > 16 ? 16 : 1) : size;
  const unsigned rest = size / threads.x;
  threads.y = depth == 3 ? width_for(counts[1], rest, 1) : rest;
  threads.z = min(rest / threads.y, 64u);
  threads.y = rest / threads.z;
  return threads;
}

// Smaller blocks spread a small domain evenly over the multiprocessors.
unsigned block_size_for(Extents extents, int64_t least_blocks, unsigned size) {
  while (size > warp_size && elements(extents) / size < least_blocks) size /= 2;
  return size;
}

Grid make_grid(Extents extents, unsigned largest_block, int64_t most_blocks,
               int64_t resident_threads) {
  int64_t counts[3] = {1, 1, 1};
  int axis = 0;
  for (const int64_t* extent = extents.end(); extent-- != extents.begin(); axis += axis < 2) {
    if (*extent <= 0) return {dim3(0), dim3()};
    counts[axis] = saturated_product(counts[axis], *extent);
  }
  const int outermost = min<int>(extents.size(), 3) - 1;
  const unsigned block =
      block_size_for(extents, resident_threads / threads_per_processor, largest_block);
  Grid grid = {dim3(), block_for(counts, outermost + 1, block, outermost == 2)};

  int64_t wanted[3] = {divide_up(counts[0], grid.threads.x), divide_up(counts[1], grid.threads.y),
                       divide_up(counts[2], grid.threads.z)};
  // With blocks to spare, each thread takes a few points, which pays for its set-up.
  const int64_t all = saturated_product(saturated_product(wanted[0], wanted[1]), wanted[2]);
  const int64_t points =
      max<int64_t>(min(all / (4 * resident_threads / block), most_points_per_thread), 1);
  wanted[outermost] = divide_up(wanted[outermost], points);
  int64_t room = most_blocks;
  unsigned* const blocks[3] = {&grid.blocks.x, &grid.blocks.y, &grid.blocks.z};
  for (axis = 0; axis < 3; ++axis) {
    const int64_t most = min<int64_t>(room, axis ? most_blocks_on_an_axis : INT32_MAX);
    *blocks[axis] = divide_up(wanted[axis], divide_up(wanted[axis], most));
    room = max<int64_t>(room / *blocks[axis], 1);
  }
  return grid;
}

// The runtime has no call that leaves a thread with no context: cudaSetDevice would make one.
struct DriverContexts {
  int (*get_current)(void**);
  int (*set_current)(void*);
};

const DriverContexts& driver_contexts() {
  static const DriverContexts found = [] {
    void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver) Fault::raise(GT_AOT_RUNTIME_ERROR, "opening the driver failed: %s", dlerror());
    return DriverContexts{reinterpret_cast<int (*)(void**)>(dlsym(driver, "cuCtxGetCurrent")),
                          reinterpret_cast<int (*)(void*)>(dlsym(driver, "cuCtxSetCurrent"))};
  }();
  return found;
}

struct DeviceCopy {
  DeviceCopy(const Call& call, const char* source, int64_t size) : bytes(call, size, 1) {
    call.copy<char>({size}, bytes, {1}, source, {1});
  }

  Scratch<char> bytes;
};

}  // namespace

Grid Grid::over(const Call& call, Extents extents) {
  return make_grid(extents, most_threads, INT32_MAX, call.resident_threads());
}

Grid Grid::bounded(const Call& call, Extents extents) {
  const int64_t resident = call.resident_threads();
  return make_grid(extents, most_threads, resident / most_threads, resident);
}

Grid Grid::of_columns(const Call& call, Extents extents) {
  const int64_t resident = call.resident_threads();
  return make_grid(extents, threads_for_columns, resident / threads_for_columns, resident);
}

Grid Grid::of_warps(const Call& call, Extents extents, int64_t shared_bytes) {
  const int64_t wanted = elements(extents) ? divide_up(elements(extents), warp_size) : 0;
  const int64_t resident = call.resident_warps(shared_bytes);
  return {dim3(wanted ? divide_up(wanted, divide_up(wanted, resident)) : 0), dim3(warp_size)};
}

Points::Points(const Call& call, Extents extents) : depth(extents.size()) {
  for (int axis = 0; axis < depth; ++axis) counts[axis] = extents.end()[-1 - axis];
  const int64_t resident_blocks = call.resident_threads() / most_threads;
  if (!elements(extents)) return;
  const unsigned size = block_size_for(extents, resident_blocks, threads_for_points);
  // Two levels in a block share their table entries and coefficients in the cache.
  threads = block_for(counts, depth, size, depth == 3 || counts[1] >= 8);
}

CurrentDevice::CurrentDevice(int wanted) {
  check(cudaGetDevice(&number_), "finding the GPU");
  if (wanted < 0 || wanted == number_) return;
  driver_contexts().get_current(&previous_context_);
  check(cudaSetDevice(wanted), "selecting the GPU");
  number_ = wanted;
  has_switched_ = true;
}

CurrentDevice::~CurrentDevice() {
  if (has_switched_) driver_contexts().set_current(previous_context_);
}

Call::Call(const gt_aot_launch& launch)
    : Arguments(launch),
      stream_(static_cast<cudaStream_t>(launch.stream)),
      current_(launch.device),
      device_(&prepared(current_.number())) {}

int64_t Call::resident_threads() const { return device_->resident_threads; }

int64_t Call::resident_warps(int64_t shared_bytes) const {
  const int64_t fitting = device_->shared_bytes_per_processor / (shared_bytes + reserved_bytes);
  return device_->processors * max<int64_t>(min(fitting, device_->blocks_per_processor), 1);
}

void Call::launch_erased(const void* kernel, const Grid& grid, void** arguments) const {
  if (grid.blocks.x == 0) return;
  check(cudaLaunchKernel(kernel, grid.blocks, grid.threads, arguments, 0, stream_),
        "launching a kernel");
}

void Call::launch_over(const void* kernel, const Points& points, Corner& corner,
                       void** arguments) const {
  const int64_t* const counts = points.counts;
  if (elements({counts[0], counts[1], counts[2]}) == 0) return;
  const int64_t threads[3] = {points.threads.x, points.threads.y, points.threads.z};
  const int64_t most[3] = {most_blocks_on_an_axis * blocks_in_a_group, most_blocks_on_an_axis,
                           most_blocks_on_an_axis};
  int64_t (&start)[3] = corner.start;
  const auto blocks_along = [&](int axis) {
    return unsigned(min(divide_up(counts[axis] - start[axis], threads[axis]), most[axis]));
  };
  for (start[2] = 0; start[2] < counts[2]; start[2] += most[2] * threads[2])
    for (start[1] = 0; start[1] < counts[1]; start[1] += most[1] * threads[1])
      for (start[0] = 0; start[0] < counts[0]; start[0] += most[0] * threads[0]) {
        dim3 blocks(blocks_along(0), blocks_along(1), blocks_along(2));
        if (points.depth == 2) {
          blocks.z = divide_up(blocks.x, blocks_in_a_group);
          blocks.x = divide_up(blocks.x, blocks.z);
        }
        launch_erased(kernel, {blocks, points.threads}, arguments);
      }
}

void* Call::allocate(int64_t bytes) const {
  void* memory = nullptr;
  if (bytes == 0) return memory;
  if (!device_->pool) refuse_capture("it needs a temporary, and this GPU has no memory pools");
  const cudaError_t error = bytes > INT64_MAX / 2 ? cudaErrorMemoryAllocation
                            : device_->pool
                                ? cudaMallocFromPoolAsync(&memory, bytes, device_->pool, stream_)
                                : cudaMalloc(&memory, bytes);
  if (error != cudaSuccess) {
    char doing[80];
    std::snprintf(doing, sizeof doing, "allocating a temporary of %lld bytes", (long long)bytes);
    check(error, doing);
  }
  return memory;
}

// It can fail only after an error that has been reported, or that the stream will report.
void Call::release(void* memory) const noexcept {
  if (!memory) return;
  if (!device_->pool) cudaStreamSynchronize(stream_);
  const cudaError_t error = device_->pool ? cudaFreeAsync(memory, stream_) : cudaFree(memory);
  if (error != cudaSuccess) cudaGetLastError();
}

bool Call::copy_bytes(Extents counts, int64_t element, void* target, Extents target_steps,
                      const void* source, Extents source_steps) const {
  if (elements(counts) == 0) return true;
  int64_t width = 1, rows = 1, target_pitch = 0, source_pitch = 0;
  for (size_t level = counts.size(); level--;) {
    const int64_t count = counts.begin()[level];
    const int64_t to = target_steps.begin()[level], from = source_steps.begin()[level];
    if (count == 1) continue;
    if (rows == 1 && to == width && from == width) {
      width *= count;
    } else if (rows == 1 && to >= width && from >= width) {
      rows = count, target_pitch = to, source_pitch = from;
    } else if (rows > 1 && to == rows * target_pitch && from == rows * source_pitch) {
      rows *= count;
    } else {
      return false;
    }
  }
  const auto kind = cudaMemcpyDeviceToDevice;
  if (rows == 1) {
    check(cudaMemcpyAsync(target, source, width * element, kind, stream_), "a copy");
    return true;
  }
  if (width * element < least_row_bytes || max(target_pitch, source_pitch) * element > INT32_MAX)
    return false;
  check(cudaMemcpy2DAsync(target, target_pitch * element, source, source_pitch * element,
                          width * element, rows, kind, stream_),
        "a pitched copy");
  return true;
}

bool Call::is_capturing() const {
  cudaStreamCaptureStatus status;
  check(cudaStreamIsCapturing(stream_, &status), "reading the stream's state");
  return status != cudaStreamCaptureStatusNone;
}

void Call::refuse_capture(const char* why) const {
  if (is_capturing())
    Fault::raise(GT_AOT_RUNTIME_ERROR, "this call cannot be captured in a CUDA graph: %s", why);
}

void Call::fetch_bytes(void* target, const void* source, size_t bytes) const {
  refuse_capture("its data decides which kernels run");
  check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDeviceToHost, stream_), "reading a value");
  check(cudaStreamSynchronize(stream_), "a kernel");
}

void* Call::upload(const gt_aot_view& table, int64_t element, const void** first) const {
  *first = table.data;
  if (table.device == GT_AOT_CUDA) return nullptr;
  const ByteSpan span(table, element);
  if (span.size == 0) return nullptr;
  refuse_capture("a neighbour table is on the host");
  char* const copy = static_cast<char*>(allocate(span.size));
  // CUDA may read any host memory after we return, when the caller is free to change the table.
  void* const staged = std::malloc(span.size);
  cudaError_t error = cudaErrorMemoryAllocation;
  if (staged) {
    std::memcpy(staged, static_cast<const char*>(table.data) - span.below, span.size);
    error = cudaMemcpyAsync(copy, staged, span.size, cudaMemcpyHostToDevice, stream_);
  }
  if (error == cudaSuccess) error = cudaLaunchHostFunc(stream_, std::free, staged);
  if (error != cudaSuccess) {
    cudaStreamSynchronize(stream_);
    std::free(staged);
    release(copy);
  }
  check(error, "copying a neighbour table");
  *first = copy + span.below;
  return copy;
}

const void* Call::address_of_symbol(const void* symbol) const {
  void* address = nullptr;
  check(cudaGetSymbolAddress(&address, symbol), "finding a constant array");
  return address;
}

void Call::wait_if_asked() const {
  if (!launch_.synchronize) return;
  cudaStreamCaptureStatus status;
  check(cudaStreamIsCapturing(stream_, &status), "a kernel");
  if (status == cudaStreamCaptureStatusNone) check(cudaStreamSynchronize(stream_), "a kernel");
}

FaultWatch::FaultWatch(const Call& call) : call_(call), first_(call, !call.is_capturing(), 1) {
  if (first_.of(0)) check(cudaMemsetAsync(first_, 0, sizeof *first_.of(0), call.stream_), "a fill");
}

void FaultWatch::report() const {
  if (!first_.of(0)) return;
  const gt_aot_index_fault fault = call_.fetch(first_.of(0));
  if (fault.kind != GT_AOT_NO_INDEX_FAULT) raise_index_fault(fault);
}

gt_aot_status enter(const gt_aot_launch* launch, void (*run)(const Call&),
                    CopiedAliases aliases) noexcept {
  try {
    const Call call(*launch);
    launch->is_in_place ? run_on_copies<DeviceCopy>(*launch, aliases, run) : run(call);
    call.wait_if_asked();
    return GT_AOT_OK;
  } catch (...) {
    return report_exception(*launch);
  }
}

}  // namespace gt_aot::cuda

#include "device_service.inc"
