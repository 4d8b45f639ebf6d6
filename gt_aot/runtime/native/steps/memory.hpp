// Memory on the host or on a GPU, and the way to the CUDA library.
#pragma once

#include "elements.hpp"

namespace gt_aot::steps {

void ask_device(DeviceRequest& request, const Setting& setting);
// Both wait for the stream.
void upload(void* device, const void* host, int64_t bytes, const Setting& setting);
void download(void* host, const void* device, int64_t bytes, const Setting& setting);

// It only grows, and loses its contents when it does.
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer&) = delete;
  ~Buffer() { release(); }

  // Whether it had to grow.
  bool reserve(int64_t bytes, int device, const Setting& setting);
  char* data() const { return data_; }
  bool holds(const void* address) const { return uintptr_t(address) - uintptr_t(data_) < size_; }

 private:
  void release() noexcept;

  char* data_ = nullptr;
  uint64_t size_ = 0;
  int device_ = GT_AOT_CPU, gpu_ = -1;
};

// The bytes from a view's lowest element to the end of its highest.
struct Extent {
  explicit Extent(const gt_aot_view& view);

  char* first;
  int64_t bytes;
};

}  // namespace gt_aot::steps
