// Matches the arguments of a call to a shim's parameters, and reads each.
#pragma once

#include "arrays.hpp"
#include "scalars.hpp"

namespace gt_aot::python {

struct Shim {
  PyObject_HEAD vectorcallfunc vectorcall;
  const Stencil* stencil;
  Py_ssize_t positional_count;
  PyObject* parameter_names;  // a tuple of interned strings
  PyObject* defaults;         // a tuple as long, with `...` for none
  PyObject* table_names;      // a tuple
  PyObject* dict;
  PyObject* weak_references;
  bool returns_tuple;
};

inline Py_ssize_t find_parameter(const Shim& shim, PyObject* keyword, Py_ssize_t guess) {
  const Py_ssize_t count = PyTuple_GET_SIZE(shim.parameter_names);
  PyObject* const* known = &PyTuple_GET_ITEM(shim.parameter_names, 0);
  for (Py_ssize_t i = guess; i < count; ++i) {
    if (known[i] == keyword) return i;
  }
  for (Py_ssize_t i = 0; i < guess && i < count; ++i) {
    if (known[i] == keyword) return i;
  }
  for (Py_ssize_t i = 0; i < count; ++i) {
    if (PyUnicode_Compare(known[i], keyword) == 0) return i;
  }
  return -1;
}

// Puts one value for each parameter into `values`.
inline bool match_arguments(const Shim& shim, PyObject* const* arguments, Py_ssize_t positional,
                            PyObject* keywords, PyObject** values) {
  const char* stencil = shim.stencil->name;
  const Py_ssize_t count = PyTuple_GET_SIZE(shim.parameter_names);
  if (positional > shim.positional_count) {
    PyErr_Format(PyExc_TypeError,
                 "%s: takes %zd positional arguments, got %zd. Its parameters are %R", stencil,
                 shim.positional_count, positional, shim.parameter_names);
    return false;
  }
  for (Py_ssize_t i = 0; i < count; ++i) values[i] = i < positional ? arguments[i] : nullptr;
  for (Py_ssize_t k = 0; keywords && k < PyTuple_GET_SIZE(keywords); ++k) {
    PyObject* keyword = PyTuple_GET_ITEM(keywords, k);
    const Py_ssize_t i = find_parameter(shim, keyword, positional + k);
    if (i < 0) {
      PyErr_Format(PyExc_TypeError, "%s: unexpected argument %R. Its parameters are %R", stencil,
                   keyword, shim.parameter_names);
      return false;
    }
    if (values[i]) {
      PyErr_Format(PyExc_TypeError, "%s: got multiple values for argument %R", stencil, keyword);
      return false;
    }
    values[i] = arguments[positional + k];
  }
  for (Py_ssize_t i = positional; i < count; ++i) {
    if (values[i] || (values[i] = PyTuple_GET_ITEM(shim.defaults, i)) != Py_Ellipsis) continue;
    PyErr_Format(PyExc_TypeError, "%s: missing %sargument %R", stencil,
                 i < shim.positional_count ? "" : "keyword ",
                 PyTuple_GET_ITEM(shim.parameter_names, i));
    return false;
  }
  return true;
}

// Follows `Stencil::parameters`, and fills the views and scalars in their order.
class ArgumentReader {
 public:
  ArgumentReader(const Shim& shim, ArrayReader& arrays, gt_aot_view* views, gt_aot_scalar* scalars)
      : shim_(shim), stencil_(*shim.stencil), arrays_(arrays), views_(views), scalars_(scalars) {}
  ArgumentReader(const ArgumentReader&) = delete;

  bool read_all(PyObject* const* values) {
    for (; *letter_; ++parameter_) {
      if (!read(values[parameter_])) return false;
    }
    return true;
  }

 private:
  bool read(PyObject* value) {
    switch (*letter_++) {
      case 'a':
        return read_array(value);
      case 's': {
        const ScalarSpec& spec = stencil_.scalars[scalar_];
        return read_scalar({stencil_.name, "argument", spec.name}, value, spec.dtype,
                           scalars_[scalar_++]);
      }
      case 't':
        return read_tables(value);
      default:
        return read_tuple(value);
    }
  }

  bool read_array(PyObject* value) {
    const int index = array_++;
    return arrays_.read(value, stencil_.arrays[index], views_[index]);
  }

  Subject parameter() const {
    return {stencil_.name, "argument",
            PyUnicode_AsUTF8(PyTuple_GET_ITEM(shim_.parameter_names, parameter_))};
  }

  __attribute__((noinline)) bool read_tuple(PyObject* value) {
    Py_ssize_t count = 0;
    int depth = 0;
    for (const char* at = letter_; depth >= 0; ++at) {
      count += depth == 0 && *at != ')';
      depth += (*at == '(') - (*at == ')');
    }
    if (!PyTuple_Check(value)) {
      Ref members = call_foreign("members", "(O)", value);
      if (!members) return false;
      value = members;
      collections_.reset(PyTuple_Pack(2, value, collections_ ? collections_.get() : Py_None));
      if (!collections_) return false;
    }
    if (!PyTuple_Check(value)) {
      return parameter().refuse(PyExc_TypeError, "must hold a tuple of %zd, got %s", count,
                                Py_TYPE(value)->tp_name);
    }
    if (PyTuple_GET_SIZE(value) != count) {
      return parameter().refuse(PyExc_TypeError, "must hold a tuple of %zd, got one of %zd", count,
                                PyTuple_GET_SIZE(value));
    }
    for (Py_ssize_t i = 0; i < count; ++i) {
      if (!read(PyTuple_GET_ITEM(value, i))) return false;
    }
    ++letter_;
    return true;
  }

  __attribute__((noinline)) bool read_tables(PyObject* provider) {
    const Py_ssize_t count = PyTuple_GET_SIZE(shim_.table_names);
    if (count == 0) return true;
    tables_.reset(PyTuple_New(count));
    if (!tables_) return false;
    for (Py_ssize_t i = 0; i < count; ++i) {
      PyObject* name = PyTuple_GET_ITEM(shim_.table_names, i);
      PyObject* table = PyObject_GetItem(provider, name);
      if (!table) {
        const bool absent = PyErr_ExceptionMatches(PyExc_KeyError);
        if (!absent && !PyErr_ExceptionMatches(PyExc_Exception)) return false;
        return parameter().refuse(PyExc_TypeError, "must map %R to a neighbour table, got %s%s",
                                  name, Py_TYPE(provider)->tp_name,
                                  absent ? " without that key" : "");
      }
      PyTuple_SET_ITEM(tables_.get(), i, table);
      if (!read_array(table)) return false;
    }
    return true;
  }

  const Shim& shim_;
  const Stencil& stencil_;
  ArrayReader& arrays_;
  gt_aot_view* views_;
  gt_aot_scalar* scalars_;
  const char* letter_ = stencil_.parameters;
  int parameter_ = 0, array_ = 0, scalar_ = 0;
  Ref collections_;  // the members of dataclasses
  Ref tables_;       // another thread may empty the offset provider while the kernel runs
};

}  // namespace gt_aot::python
