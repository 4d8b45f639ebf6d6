// Makes the arrays that a stencil returns.
#pragma once

#include "arrays.hpp"

namespace gt_aot::python {

// The view comes with its shape from the guards, and leaves pointing at the new array.
inline PyObject* make_result(const Call& call, const ArraySpec& spec, gt_aot_view& view) {
  const Subject subject = {call.stencil.name, "result", spec.name};
  Ref shape(PyTuple_New(spec.rank));
  if (!shape) return nullptr;
  int64_t count = 1, bytes;
  for (int i = 0; i < spec.rank; ++i) {
    const int d = spec.column_major() ? i : spec.rank - 1 - i;
    PyObject* extent = PyLong_FromLongLong(view.shape[d]);
    if (!extent) return nullptr;
    PyTuple_SET_ITEM(shape.get(), d, extent);
    view.stride[d] = count;
    if (__builtin_mul_overflow(count, view.shape[d] ? view.shape[d] : 1, &count) ||
        __builtin_mul_overflow(count, DTYPES[spec.dtype].size, &bytes)) {
      subject.refuse(PyExc_OverflowError, "would have more bytes than a 64-bit integer counts");
      return nullptr;
    }
  }
  view.dtype = spec.dtype;
  view.rank = spec.rank;
  view.device = call.device;

  PyObject* dtype = numpy::dtypes[spec.dtype];
  Ref order(PyUnicode_FromOrdinal(spec.column_major() ? 'F' : 'C'));
  if (!order) return nullptr;
  if (call.device == GT_AOT_CUDA) {
    Ref array = call_foreign("empty_on_gpu", "(sOOOiN)", call.stencil.name, shape.get(), dtype,
                             order.get(), call.gpu, PyLong_FromVoidPtr(call.stream));
    const bool found = read_pointer(attribute(attribute(array, names.data), names.ptr), view.data);
    return found ? array.release() : nullptr;
  }
  PyObject* arguments[] = {shape, dtype, order};
  PyObject* array = PyObject_Vectorcall(numpy::empty, arguments, 3, nullptr);
  if (array) {
    view.data = reinterpret_cast<numpy::Array*>(array)->data;
  } else if (PyErr_ExceptionMatches(PyExc_MemoryError)) {
    subject.refuse(PyExc_MemoryError, "of shape %R does not fit in memory", shape.get());
  }
  return array;
}

// A scalar result leaves the host as a NumPy scalar. On the GPU it stays an array, of no
// dimensions, so that the call need not wait.
inline PyObject* to_scalar(const Call& call, PyObject* array) {
  if (call.device == GT_AOT_CUDA) return PyObject_CallMethod(array, "reshape", "(())");
  return PySequence_GetItem(array, 0);
}

}  // namespace gt_aot::python
