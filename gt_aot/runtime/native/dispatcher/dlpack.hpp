// The layout of what a DLPack capsule points to, in version 1 and before.
#pragma once

#include <gt_aot/abi.h>

namespace gt_aot::python::dlpack {

enum DeviceType { CPU = 1, CUDA = 2, CUDA_HOST = 3, CUDA_MANAGED = 13 };
enum Flag { READ_ONLY = 1, COPIED = 2 };

struct Tensor {
  void* data;
  int32_t device_type, device_id;
  int32_t rank;
  uint8_t kind, bits;
  uint16_t lanes;
  int64_t* shape;
  int64_t* strides;  // in elements; null for C order
  uint64_t byte_offset;
};

struct VersionedTensor {
  uint32_t major, minor;
  void* manager;
  void (*deleter)(VersionedTensor*);
  uint64_t flags;
  Tensor tensor;
};

// A gt_aot_dtype, or 0.
inline int dtype_code(const Tensor& tensor) {
  enum Kind { INT = 0, UINT = 1, FLOAT = 2, COMPLEX = 5, BOOL = 6 };
  const int bits = tensor.lanes == 1 ? tensor.bits : 0;
  const int width = bits == 8 ? 0 : bits == 16 ? 1 : bits == 32 ? 2 : bits == 64 ? 3 : -1;
  switch (tensor.kind) {
    case INT:
      return width < 0 ? 0 : GT_AOT_INT8 + width;
    case UINT:
      return width < 0 ? 0 : GT_AOT_UINT8 + width;
    case FLOAT:
      return bits == 32 ? GT_AOT_FLOAT32 : bits == 64 ? GT_AOT_FLOAT64 : 0;
    case COMPLEX:
      return bits == 64 ? GT_AOT_COMPLEX64 : bits == 128 ? GT_AOT_COMPLEX128 : 0;
    case BOOL:
      return bits == 8 ? GT_AOT_BOOL : 0;
    default:
      return 0;
  }
}

}  // namespace gt_aot::python::dlpack
