// The leading fields of NumPy's objects, which are the same in NumPy 1 and 2. NumPy's own headers
// would tie a model that was built with NumPy 1 to NumPy 1.
#pragma once

#include "python.hpp"

namespace gt_aot::python::numpy {

struct Dtype {
  PyObject_HEAD PyTypeObject* scalar_type;
  char kind, letter, byte_order, unused;
  int number;
};

struct Array {
  PyObject_HEAD char* data;
  int rank;
  Py_ssize_t* shape;
  Py_ssize_t* strides;
  PyObject* base;
  Dtype* dtype;
  int flags;
};

constexpr int WRITEABLE = 0x400;
constexpr char FOREIGN_ORDER = PY_LITTLE_ENDIAN ? '>' : '<';
static_assert(sizeof(long) == 8, "gt-aot needs a 64-bit platform");

// By NumPy's type number. The gaps are long double and its complex.
constexpr uint8_t DTYPE_BY_NUMBER[] = {
    GT_AOT_BOOL,      GT_AOT_INT8,
    GT_AOT_UINT8,     GT_AOT_INT16,
    GT_AOT_UINT16,    GT_AOT_INT32,
    GT_AOT_UINT32,    GT_AOT_INT64,
    GT_AOT_UINT64,    GT_AOT_INT64,
    GT_AOT_UINT64,    GT_AOT_FLOAT32,
    GT_AOT_FLOAT64,   0,
    GT_AOT_COMPLEX64, GT_AOT_COMPLEX128,
};

inline PyTypeObject *array_type, *dtype_type, *bool_type, *integer_type, *floating_type,
    *complex_type;
inline PyObject* empty;
inline PyObject* dtypes[GT_AOT_COMPLEX128 + 1];

// A gt_aot_dtype, or 0.
inline int dtype_code(const Dtype& dtype) {
  const bool known = unsigned(dtype.number) < sizeof DTYPE_BY_NUMBER;
  return known && dtype.byte_order != FOREIGN_ORDER ? DTYPE_BY_NUMBER[dtype.number] : 0;
}

inline bool import() {
  Ref module(PyImport_ImportModule("numpy"));
  const auto find = [&](PyTypeObject*& type, const char* name) {
    return (type = reinterpret_cast<PyTypeObject*>(PyObject_GetAttrString(module, name)));
  };
  if (!module || !find(array_type, "ndarray") || !find(dtype_type, "dtype") ||
      !find(bool_type, "bool_") || !find(integer_type, "integer") ||
      !find(floating_type, "floating") || !find(complex_type, "complexfloating") ||
      !(empty = PyObject_GetAttrString(module, "empty"))) {
    return false;
  }
  for (int code = GT_AOT_BOOL; code <= GT_AOT_COMPLEX128; ++code) {
    if (!(dtypes[code] = PyObject_CallMethod(module, "dtype", "s", DTYPES[code].name)))
      return false;
  }
  return true;
}

}  // namespace gt_aot::python::numpy
