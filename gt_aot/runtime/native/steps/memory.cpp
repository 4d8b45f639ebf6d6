#include "memory.hpp"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "failure.hpp"

namespace gt_aot::steps {
namespace {

constexpr int64_t PAGE = 4096, HUGE_PAGE = 2 << 20;

gt_aot_status launch(DeviceRequest& request, const Setting& setting) {
  static gt_aot_kernel* kernels[2];
  static const api::Stencil entry = [] {
    api::Stencil stencil = {};
    stencil.name = "on the GPU";
    stencil.entries[GT_AOT_CUDA] = "gt_aot_step_device";
    stencil.kernels = kernels;
    return stencil;
  }();
  const gt_aot_scalar scalars[] = {api::pack(&request), api::pack(setting.stream)};
  api::Call call = {entry, nullptr, scalars, nullptr, setting.language};
  call.stream = setting.stream;
  call.gpu = setting.gpu;
  call.device = GT_AOT_CUDA;
  call.synchronize = request.verb == DeviceRequest::Verb::wait;
  return api::launch(call);
}

void transfer(DeviceRequest::Verb verb, const void* device, const void* host, int64_t bytes,
              const Setting& setting) {
  DeviceRequest request = {};
  request.verb = verb;
  request.device_memory = const_cast<void*>(device);
  request.host_memory = const_cast<void*>(host);
  request.bytes = bytes;
  if (bytes) ask_device(request, setting);
}

}  // namespace

void ask_device(DeviceRequest& request, const Setting& setting) {
  if (const gt_aot_status status = launch(request, setting)) fail(status, api::last_error());
}

void upload(void* device, const void* host, int64_t bytes, const Setting& setting) {
  transfer(DeviceRequest::Verb::upload, device, host, bytes, setting);
}

void download(void* host, const void* device, int64_t bytes, const Setting& setting) {
  transfer(DeviceRequest::Verb::download, device, host, bytes, setting);
}

bool Buffer::reserve(int64_t bytes, int device, const Setting& setting) {
  const int gpu = device == GT_AOT_CUDA ? setting.gpu : -1;
  if (data_ && uint64_t(bytes) <= size_ && device == device_ && gpu == gpu_) return false;
  release();
  void* memory = nullptr;
  bytes = bytes ? bytes : 1;
  if (device == GT_AOT_CUDA) {
    DeviceRequest request = {};
    request.verb = DeviceRequest::Verb::allocate;
    request.bytes = bytes;
    ask_device(request, setting);
    memory = request.device_memory;
  } else {
    const bool is_large = bytes >= 2 * HUGE_PAGE;
    if (posix_memalign(&memory, is_large ? HUGE_PAGE : PAGE, bytes))
      fail(GT_AOT_MEMORY_ERROR, formatted("there is no memory for %" PRId64 " bytes", bytes));
    if (is_large) madvise(memory, bytes, MADV_HUGEPAGE);
  }
  data_ = static_cast<char*>(memory), size_ = bytes, device_ = device, gpu_ = gpu;
  return true;
}

void Buffer::release() noexcept {
  if (data_ && device_ == GT_AOT_CUDA) {
    DeviceRequest request = {};
    request.verb = DeviceRequest::Verb::release;
    request.device_memory = data_;
    launch(request, {api::Language::c, nullptr, gpu_});  // it fails only as the process ends
  } else {
    ::free(data_);
  }
  data_ = nullptr, size_ = 0;
}

Extent::Extent(const gt_aot_view& view) : first(static_cast<char*>(view.data)) {
  const int64_t size = bytes = api::DTYPES[view.dtype].size;
  bool is_empty = false;
  for (int d = 0; d < view.rank; ++d) {
    const int64_t reach = (view.shape[d] - 1) * view.stride[d] * size;
    first += reach < 0 ? reach : 0;
    bytes += reach < 0 ? -reach : reach;
    is_empty |= view.shape[d] == 0;
  }
  if (is_empty) first = static_cast<char*>(view.data), bytes = 0;
}

}  // namespace gt_aot::steps
