// Follows a step's paths through the model's objects. A large step has hundreds, so the common
// links skip their readers in step_paths.py, which define what each of them gives.
#pragma once

#include "python.hpp"

namespace gt_aot::python {

// A view of one `step_paths.Link`.
class StepLink {
 public:
  explicit StepLink(PyObject* link) : fields_(&PyTuple_GET_ITEM(link, 0)) {}

  // `values` holds those of the earlier paths. Ellipsis stands for a missing one.
  PyObject* follow(PyObject* values, PyObject* arguments) const {
    const Py_ssize_t parent = number(PARENT), key_path = number(KEY_PATH);
    PyObject* const owner = parent < 0 ? arguments : PyList_GET_ITEM(values, parent);
    if (owner == Py_Ellipsis) return Py_NewRef(owner);
    PyObject* value;
    if (key_path >= 0) {
      PyObject* const key = PyList_GET_ITEM(values, key_path);
      value = PyObject_CallFunctionObjArgs(fields_[READ], owner, key, nullptr);
    } else if (!(value = by_shortcut(owner)) && !PyErr_Occurred()) {
      value = PyObject_CallOneArg(fields_[READ], owner);
    }
    if (value || !is_broken()) return value;
    PyErr_Clear();
    return Py_NewRef(Py_Ellipsis);
  }

 private:
  enum Field { READ, PARENT, KEY_PATH, SHORTCUT, KEY, MEMO };
  enum Shortcut { NONE, ITEM, ATTRIBUTE, IDENTITY, CONTAINER, LENGTH, KEYS_AS_TEXT };

  Py_ssize_t number(Field field) const { return PyLong_AsSsize_t(fields_[field]); }

  static bool is_broken() {
    return PyErr_ExceptionMatches(PyExc_AttributeError) ||
           PyErr_ExceptionMatches(PyExc_LookupError) || PyErr_ExceptionMatches(PyExc_TypeError);
  }

  // Null, with no error set, where none applies.
  PyObject* by_shortcut(PyObject* owner) const {
    PyObject *const memo = fields_[MEMO], *const type = reinterpret_cast<PyObject*>(Py_TYPE(owner));
    const bool is_builtin =
        PyDict_CheckExact(owner) || PyTuple_CheckExact(owner) || PyList_CheckExact(owner);
    switch (number(SHORTCUT)) {
      case ITEM:
        return is_builtin ? PyObject_GetItem(owner, fields_[KEY]) : nullptr;
      case LENGTH:
        return is_builtin ? PyLong_FromSsize_t(PyObject_Size(owner)) : nullptr;
      case ATTRIBUTE: {
        static PyObject* const plain = PyObject_GetAttrString(
            reinterpret_cast<PyObject*>(&PyBaseObject_Type), "__getattribute__");
        const bool is_plain = PyDict_GetItem(memo, type) == plain;
        return is_plain ? PyObject_GenericGetAttr(owner, fields_[KEY]) : nullptr;
      }
      case IDENTITY:
        return latest_question() == owner ? latest_answer() : nullptr;
      case CONTAINER:
        return latest_question() == type ? latest_answer() : nullptr;
      case KEYS_AS_TEXT:
        return has_keys(owner, latest_question()) ? latest_answer() : nullptr;
      default:
        return nullptr;
    }
  }

  PyObject* latest_question() const { return PyList_GET_ITEM(fields_[MEMO], 0); }
  PyObject* latest_answer() const { return Py_NewRef(PyList_GET_ITEM(fields_[MEMO], 1)); }

  static bool has_keys(PyObject* owner, PyObject* keys) {
    if (!PyDict_CheckExact(owner) || !is_tuple(keys, PyDict_GET_SIZE(owner))) return false;
    PyObject* key;
    for (Py_ssize_t position = 0, at = 0; PyDict_Next(owner, &position, &key, nullptr); ++at)
      if (key != PyTuple_GET_ITEM(keys, at)) return false;
    return true;
  }

  PyObject* const* fields_;
};

// (links, the arguments by name): the value of each path.
inline PyObject* gather_inputs(PyObject*, PyObject* given) {
  PyObject *links, *arguments;
  if (!PyArg_ParseTuple(given, "O!O", &PyTuple_Type, &links, &arguments)) return nullptr;
  Ref values(PyList_New(0));
  for (Py_ssize_t at = 0; values && at < PyTuple_GET_SIZE(links); ++at) {
    const Ref value(StepLink(PyTuple_GET_ITEM(links, at)).follow(values, arguments));
    if (!value || PyList_Append(values, value) < 0) return nullptr;
  }
  return values.release();
}

// (links, values, the numbers of some paths): (number, value) for each that has another one now.
inline PyObject* changed_inputs(PyObject*, PyObject* given) {
  PyObject *links, *values, *numbers;
  if (!PyArg_ParseTuple(given, "O!O!O!", &PyTuple_Type, &links, &PyList_Type, &values,
                        &PyTuple_Type, &numbers))
    return nullptr;
  Ref changed(PyList_New(0));
  for (Py_ssize_t each = 0; changed && each < PyTuple_GET_SIZE(numbers); ++each) {
    const Py_ssize_t at = PyLong_AsSsize_t(PyTuple_GET_ITEM(numbers, each));
    PyObject* const known = PyList_GET_ITEM(values, at);
    if (known == Py_Ellipsis) continue;
    const Ref now(StepLink(PyTuple_GET_ITEM(links, at)).follow(values, Py_Ellipsis));
    if (now == known) continue;
    const Ref pair(now ? Py_BuildValue("nO", at, now.get()) : nullptr);
    if (!pair || PyList_Append(changed, pair) < 0) return nullptr;
  }
  return changed.release();
}

}  // namespace gt_aot::python
