// Python numbers to C scalars. A number may widen in kind, from integer to float, but never narrow.
#pragma once

#include "numpy.hpp"

namespace gt_aot::python {

inline bool refuse_kind(const Subject& subject, PyObject* object, int dtype, const char* kind) {
  return subject.refuse(PyExc_TypeError, "must be %s (%s), got %s", kind, DTYPES[dtype].name,
                        Py_TYPE(object)->tp_name);
}

inline bool refuse_range(const Subject& subject, PyObject* object, int dtype) {
  PyErr_Clear();
  Ref text(PyObject_Repr(object));  // fails for an integer of thousands of digits
  return subject.refuse(PyExc_OverflowError, "does not fit %s, got %V", DTYPES[dtype].name,
                        text.get(), "a huge number");
}

// Null where it is no integer.
inline PyObject* to_integer(PyObject* object) {
  if (Py_TYPE(object) == numpy::bool_type) return PyLong_FromLong(PyObject_IsTrue(object));
  return PyNumber_Index(object);
}

inline bool read_whole(const Subject& subject, PyObject* object, int dtype, gt_aot_scalar& slot) {
  Ref integer(to_integer(object));
  if (!integer) return refuse_kind(subject, object, dtype, "an integer");
  if (dtype == GT_AOT_UINT64) {
    slot = pack(PyLong_AsUnsignedLongLong(integer));
    return !PyErr_Occurred() || refuse_range(subject, object, dtype);
  }
  int64_t value;
  const auto store = [&](auto narrowed) {
    slot = pack(narrowed);
    return int64_t(narrowed) == value || refuse_range(subject, object, dtype);
  };
  if (!read_integer(integer, value)) return refuse_range(subject, object, dtype);
  switch (dtype) {
    case GT_AOT_INT8:
      return store(int8_t(value));
    case GT_AOT_INT16:
      return store(int16_t(value));
    case GT_AOT_INT32:
      return store(int32_t(value));
    case GT_AOT_UINT8:
      return store(uint8_t(value));
    case GT_AOT_UINT16:
      return store(uint16_t(value));
    case GT_AOT_UINT32:
      return store(uint32_t(value));
    default:
      return store(value);
  }
}

inline bool read_bool(const Subject& subject, PyObject* object, gt_aot_scalar& slot) {
  int64_t value;
  if (!read_integer(Ref(to_integer(object)), value) || value < 0 || value > 1) {
    return refuse_kind(subject, object, GT_AOT_BOOL, "True or False");
  }
  slot = pack(value == 1);
  return true;
}

inline bool fits_float(double value) {
  return __builtin_isinf(value) || !__builtin_isinf(float(value));
}

inline bool read_inexact(const Subject& subject, PyObject* object, int dtype, gt_aot_scalar& slot) {
  const bool wants_complex = dtype >= GT_AOT_COMPLEX64;
  Py_complex value = {0, 0};
  if (PyFloat_Check(object) || PyObject_TypeCheck(object, numpy::floating_type)) {
    value.real = PyFloat_AsDouble(object);
  } else if (PyComplex_Check(object) || PyObject_TypeCheck(object, numpy::complex_type)) {
    if (!wants_complex) return refuse_kind(subject, object, dtype, "a real number");
    value = PyComplex_AsCComplex(object);
  } else {
    Ref integer(to_integer(object));
    if (!integer) return refuse_kind(subject, object, dtype, "a number");
    value.real = PyLong_AsDouble(integer);
  }
  if (value.real == -1 && PyErr_Occurred()) return refuse_range(subject, object, dtype);
  if (dtype == GT_AOT_FLOAT64 || dtype == GT_AOT_COMPLEX128) {
    slot = pack(gt_aot_complex128{value.real, value.imag});
    return true;
  }
  slot = pack(gt_aot_complex64{float(value.real), float(value.imag)});
  return (fits_float(value.real) && fits_float(value.imag)) || refuse_range(subject, object, dtype);
}

inline bool read_scalar(const Subject& subject, PyObject* object, int dtype, gt_aot_scalar& slot) {
  if (dtype == GT_AOT_FLOAT64 && PyFloat_CheckExact(object)) {
    slot.real = PyFloat_AS_DOUBLE(object);
    return true;
  }
  Ref item;
  if (Py_TYPE(object) == numpy::array_type && reinterpret_cast<numpy::Array*>(object)->rank == 0) {
    item.reset(PyObject_CallMethod(object, "item", nullptr));
    if (!(object = item)) return false;
  }
  if (dtype == GT_AOT_BOOL) return read_bool(subject, object, slot);
  if (dtype < GT_AOT_FLOAT32) return read_whole(subject, object, dtype, slot);
  return read_inexact(subject, object, dtype, slot);
}

}  // namespace gt_aot::python
