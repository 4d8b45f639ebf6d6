// Python's objects as the values of a step, and back.
#pragma once

#include <gt_aot/step_program.hpp>

#include "arrays.hpp"

namespace gt_aot::python {

template <class... Values>
Ref ask_python(const char* function, const char* format, Values... values) {
  static PyObject* module;
  return call_runtime(module, "step_objects", function, format, values...);
}

class StepValueReader {
 public:
  // `held` is a list, and keeps alive what the values point into.
  StepValueReader(ArrayReader& arrays, PyObject* held) : arrays_(arrays), held_(held) {}

  // False only with an error set. What a step cannot work on becomes an opaque object.
  bool read(PyObject* object, int source, steps::Value& value, steps::Array& room) {
    value = {};
    value.source = source;
    value.identity = uintptr_t(object);
    if (object == Py_Ellipsis) return true;
    if (!read_content(object, value, room)) {
      if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception)) return false;
      PyErr_Clear();
      value.kind = steps::Kind::object;
    }
    if (value.kind == steps::Kind::array) room.owner = source;
    return true;
  }

 private:
  bool read_content(PyObject* object, steps::Value& value, steps::Array& room) {
    PyTypeObject* const type = Py_TYPE(object);
    if (object == Py_None) return value.kind = steps::Kind::none, true;
    if (PyUnicode_Check(object)) return read_text(object, value);
    if (type == &PyFloat_Type || PyLong_Check(object)) {
      const int dtype = PyBool_Check(object)   ? GT_AOT_BOOL
                        : PyLong_Check(object) ? GT_AOT_INT64
                                               : GT_AOT_FLOAT64;
      return read_number(object, dtype, true, value);
    }
    if (type == numpy::array_type || (cupy::is_array(object) && type == cupy::array_type))
      return read_array(object, steps::Flavour::plain, value, room);

    // Python says once for each other type what it is.
    Ref role(Py_XNewRef(PyDict_GetItem(roles(), reinterpret_cast<PyObject*>(type))));
    if (!role) role.reset(ask_python("role", "(O)", object).release());
    if (!role || PyDict_SetItem(roles(), reinterpret_cast<PyObject*>(type), role) < 0) return false;
    switch (const int code = int(PyLong_AsLong(role))) {
      case OPAQUE:
        return false;
      case NAMED:
        return read_text(hold(ask_python("name", "(O)", object).release()), value);
      case FIELD_ROLE:
        return read_field(object, value, room);
      case FOREIGN:
        return read_array(object, steps::Flavour::foreign, value, room);
      case UNSUITED:
        return true;
      default:
        return read_number(object, code, false, value);
    }
  }

  // As in step_objects.py. A positive number is the dtype of a scalar.
  enum Role { OPAQUE = 0, NAMED = -1, FIELD_ROLE = -2, FOREIGN = -3, UNSUITED = -4 };

  static PyObject* roles() {
    static PyObject* const known = PyDict_New();
    return known;
  }

  PyObject* hold(PyObject* owned) {
    const Ref own(owned);
    return own && PyList_Append(held_, own) == 0 ? owned : nullptr;
  }

  static bool read_text(PyObject* text, steps::Value& value) {
    value.kind = steps::Kind::text;
    return text && (value.text = PyUnicode_AsUTF8(text));
  }

  static bool read_number(PyObject* object, int dtype, bool is_weak, steps::Value& value) {
    value.kind = steps::Kind::number, value.dtype = dtype, value.is_weak = is_weak;
    if (dtype == GT_AOT_BOOL) return (value.integer = PyObject_IsTrue(object)) >= 0;
    if (dtype < GT_AOT_FLOAT32) return read_integer(object, value.integer);
    value.real = PyFloat_AsDouble(object);
    return !PyErr_Occurred();
  }

  bool read_array(PyObject* object, steps::Flavour flavour, steps::Value& value,
                  steps::Array& room) {
    static const ArraySpec any = {"", 0, 0, -1, 0, nullptr};
    room = {};
    room.flavour = flavour;
    value.kind = steps::Kind::array, value.array = &room;
    return object && arrays_.read(object, any, room.view) && room.view.rank <= GT_AOT_MAX_RANK &&
           room.view.dtype;
  }

  bool read_field(PyObject* field, steps::Value& value, steps::Array& room) {
    PyObject* const domain = hold(PyObject_GetAttr(field, names._domain));
    PyObject* const array = domain ? hold(PyObject_GetAttr(field, names._ndarray)) : nullptr;
    if (!read_array(array, steps::Flavour::field, value, room)) return false;
    const ArraySpec spec = {"", 0, uint8_t(room.view.rank), -1, 0, nullptr};
    if (!read_domain(domain, {"", "", ""}, spec, room.view, room.dimension_names)) return false;
    if (room.view.dtype >= GT_AOT_FLOAT32) return true;
    const Ref skip(optional_attribute(field, names._skip_value));
    room.has_skip_values = skip && skip != Py_None;
    return !PyErr_Occurred();
  }

  ArrayReader& arrays_;
  PyObject* held_;
};

inline PyObject* tuple_of(const int64_t* numbers, int count, int64_t factor) {
  Ref tuple(PyTuple_New(count));
  for (int at = 0; tuple && at < count; ++at) {
    PyObject* const number = PyLong_FromLongLong(numbers[at] * factor);
    if (!number) return nullptr;
    PyTuple_SET_ITEM(tuple.get(), at, number);
  }
  return tuple.release();
}

// `sources` is the list of the objects that the values came from.
inline PyObject* object_of(const steps::Value& value, PyObject* sources,
                           const steps::Setting& setting) {
  if (value.source >= 0) return Py_NewRef(PyList_GET_ITEM(sources, value.source));
  if (value.kind == steps::Kind::text) return PyUnicode_FromString(value.text);
  if (value.kind == steps::Kind::array) {
    const gt_aot_view& view = value.array->view;
    const int owner = value.array->owner;
    return ask_python("view", "(ONNNiiO)", numpy::dtypes[view.dtype], PyLong_FromVoidPtr(view.data),
                      tuple_of(view.shape, view.rank, 1),
                      tuple_of(view.stride, view.rank, DTYPES[view.dtype].size),
                      view.flags & GT_AOT_READ_ONLY, view.device,
                      owner < 0 ? Py_None : PyList_GET_ITEM(sources, owner))
        .release();
  }
  if (value.kind != steps::Kind::number) Py_RETURN_NONE;
  if (value.on_device) {
    return ask_python("copy_of_cell", "(ONiN)", numpy::dtypes[value.dtype],
                      PyLong_FromVoidPtr(value.address), setting.gpu,
                      PyLong_FromVoidPtr(setting.stream))
        .release();
  }
  Ref number(value.dtype == GT_AOT_BOOL      ? PyBool_FromLong(value.integer)
             : value.dtype >= GT_AOT_FLOAT32 ? PyFloat_FromDouble(value.real)
                                             : PyLong_FromLongLong(value.integer));
  if (!number || value.is_weak) return number.release();
  auto* const type = reinterpret_cast<numpy::Dtype*>(numpy::dtypes[value.dtype])->scalar_type;
  return PyObject_CallOneArg(reinterpret_cast<PyObject*>(type), number);
}

}  // namespace gt_aot::python
