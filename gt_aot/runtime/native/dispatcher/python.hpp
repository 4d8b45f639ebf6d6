// Small aids over Python's C API, and the objects that the dispatcher looks up once.
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <gt_aot/table.hpp>

namespace gt_aot::python {

using namespace api;

// Owns one reference, or none after a failure.
class Ref {
 public:
  explicit Ref(PyObject* object = nullptr) : object_(object) {}
  Ref(const Ref&) = delete;
  Ref& operator=(const Ref&) = delete;
  ~Ref() { Py_XDECREF(object_); }

  operator PyObject*() const { return object_; }
  PyObject* get() const { return object_; }
  PyObject* release() {
    PyObject* object = object_;
    object_ = nullptr;
    return object;
  }
  void reset(PyObject* object) { Py_XSETREF(object_, object); }

 private:
  PyObject* object_;
};

// Null where `object` is, so that look-ups can be chained.
inline Ref attribute(PyObject* object, PyObject* name) {
  return Ref(object ? PyObject_GetAttr(object, name) : nullptr);
}

// Null, with no error set, where there is no such attribute.
inline PyObject* optional_attribute(PyObject* object, PyObject* name) {
  PyObject* value = PyObject_GetAttr(object, name);
  if (!value && PyErr_ExceptionMatches(PyExc_AttributeError)) PyErr_Clear();
  return value;
}

inline bool read_integer(PyObject* object, int64_t& value) {
  if (!object) return false;
  value = PyLong_AsLongLong(object);
  return value != -1 || !PyErr_Occurred();
}

inline bool read_pointer(PyObject* object, void*& value) {
  if (!object) return false;
  value = PyLong_AsVoidPtr(object);
  return value || !PyErr_Occurred();
}

inline bool is_tuple(PyObject* object, Py_ssize_t size) {
  return object && PyTuple_Check(object) && PyTuple_GET_SIZE(object) == size;
}

// clang-format off
#define GT_AOT_NAMES(X)                                                                         \
  X(__dataclass_params__) X(_domain) X(_ndarray) X(cupy) X(data) X(device_id) X(dims) X(domain) \
  X(dtype) X(frozen) X(ndarray) X(ptr) X(ranges) X(shape) X(start) X(strides) X(value)       \
  X(__gt_dims__) X(__gt_origin__) X(_all_) X(_skip_value)
// clang-format on

struct Names {
#define GT_AOT_DECLARE(name) PyObject* name;
  GT_AOT_NAMES(GT_AOT_DECLARE)
#undef GT_AOT_DECLARE
};

inline Names names;
inline PyObject* runtime_package;  // the name of the package that holds this extension

// A module of the Python runtime is imported at the first need, and kept in `module`.
template <class... Values>
Ref call_runtime(PyObject*& module, const char* name, const char* function, const char* format,
                 Values... values) {
  if (!module) {
    Ref whole(PyUnicode_FromFormat("%U.%s", runtime_package, name));
    module = whole ? PyImport_Import(whole) : nullptr;
  }
  return Ref(module ? PyObject_CallMethod(module, function, format, values...) : nullptr);
}

template <class... Values>
Ref call_foreign(const char* function, const char* format, Values... values) {
  static PyObject* module;
  return call_runtime(module, "foreign", function, format, values...);
}

// The argument that is being read, for messages.
struct Subject {
  const char* stencil;
  const char* role;
  const char* name;

  // Raises, and returns false. The format is that of `PyUnicode_FromFormat`.
  GT_AOT_COLD bool refuse(PyObject* type, const char* format, ...) const {
    va_list values;
    va_start(values, format);
    PyErr_Clear();
    Ref cause(PyUnicode_FromFormatV(format, values));
    va_end(values);
    if (cause) PyErr_Format(type, "%s: %s '%s' %U", stencil, role, name, cause.get());
    return false;
  }

  // As `refuse`, for the error that foreign code has just raised. An interrupt passes through.
  GT_AOT_COLD bool refuse_unreadable() const {
    if (!PyErr_ExceptionMatches(PyExc_Exception) || PyErr_ExceptionMatches(PyExc_MemoryError)) {
      return false;
    }
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    const Ref owned[] = {Ref(type), Ref(value), Ref(traceback)};
    return refuse(PyExc_TypeError, "cannot be read as an array: %S", value);
  }
};

}  // namespace gt_aot::python
