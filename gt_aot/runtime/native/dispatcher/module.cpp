// The type of every shim: a vectorcall that turns Python arguments into a call of the front
// library.
#include "python.hpp"  // first, as Python.h demands

#include <alloca.h>
#include <dlfcn.h>
#include <structmember.h>

#include "cartesian.hpp"
#include "results.hpp"
#include "scalars.hpp"

#define GT_AOT_ON_STACK(type, count) static_cast<type*>(alloca((count) * sizeof(type)))

namespace gt_aot::python {
namespace {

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

void* front_library;
const Api* api;

Py_ssize_t find_parameter(const Shim& shim, PyObject* keyword, Py_ssize_t guess) {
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
bool match_arguments(const Shim& shim, PyObject* const* arguments, Py_ssize_t positional,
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
  Ref tables_;  // another thread may empty the offset provider while the kernel runs
};

GT_AOT_COLD PyObject* raise(gt_aot_status status) {
  PyObject* const types[] = {nullptr,           PyExc_TypeError,
                             PyExc_ValueError,  PyExc_OverflowError,
                             PyExc_MemoryError, PyExc_RuntimeError};
  return PyErr_Format(types[status], "%s", api->last_error());
}

gt_aot_status launch_without_gil(const Call& call) {
  PyThreadState* thread = PyEval_SaveThread();
  const gt_aot_status status = api->launch(call);
  PyEval_RestoreThread(thread);
  return status;
}

PyObject* launch_with_results(const Shim& shim, const Call& call) {
  const int count = call.stencil.result_count;
  const ArraySpec* specs = call.stencil.arrays + call.stencil.array_count - count;
  Ref results(PyTuple_New(count));
  if (!results) return nullptr;
  PyObject** items = &PyTuple_GET_ITEM(results.get(), 0);
  for (int i = 0; i < count; ++i) {
    if (!(items[i] = make_result(call, specs[i], call.blank_results[i]))) return nullptr;
  }
  if (const gt_aot_status status = launch_without_gil(call)) return raise(status);
  for (int i = 0; i < count; ++i) {
    if (!(specs[i].traits & SCALAR)) continue;
    Py_SETREF(items[i], to_scalar(call, items[i]));
    if (!items[i]) return nullptr;
  }
  return shim.returns_tuple ? results.release() : Py_NewRef(items[0]);
}

PyObject* call_shim(PyObject* self, PyObject* const* arguments, size_t flags, PyObject* keywords) {
  const Shim& shim = *reinterpret_cast<Shim*>(self);
  const Stencil& stencil = *shim.stencil;

  const Py_ssize_t positional = PyVectorcall_NARGS(flags);
  const Py_ssize_t count = PyTuple_GET_SIZE(shim.parameter_names);
  if (keywords || positional != count || positional != shim.positional_count) {
    PyObject** values = GT_AOT_ON_STACK(PyObject*, count);
    if (!match_arguments(shim, arguments, positional, keywords, values)) return nullptr;
    arguments = values;
  }

  auto* views = GT_AOT_ON_STACK(gt_aot_view, stencil.array_count);
  auto* pointers = GT_AOT_ON_STACK(const gt_aot_view*, stencil.array_count);
  auto* owners = GT_AOT_ON_STACK(PyObject*, stencil.array_count);
  auto* scalars = GT_AOT_ON_STACK(gt_aot_scalar, stencil.scalar_count);
  auto* sizes = GT_AOT_ON_STACK(int64_t, stencil.size_count);
  for (int i = 0; i < stencil.array_count; ++i) pointers[i] = &views[i];

  Call call = {stencil, pointers, scalars, sizes, Language::python};
  call.blank_results = views + stencil.array_count - stencil.result_count;
  for (int i = 0; i < stencil.result_count; ++i) call.blank_results[i] = {};

  ArrayReader arrays(call, owners);
  ArgumentReader reader(shim, arrays, views, scalars);
  if (stencil.halos) {
    CartesianReader cartesian(stencil, shim.parameter_names, arrays, views, scalars);
    if (!cartesian.read_all(arguments)) return nullptr;
  } else if (!reader.read_all(arguments)) {
    return nullptr;
  }
  if (const gt_aot_status status = api->check(call)) return raise(status);
  if (call.device == GT_AOT_CUDA && !arrays.settle_stream()) return nullptr;
  if (stencil.result_count) return launch_with_results(shim, call);
  if (const gt_aot_status status = launch_without_gil(call)) return raise(status);
  Py_RETURN_NONE;
}

PyObject* table_names_of(const Stencil& stencil) {
  Ref found(PyList_New(0));
  for (int i = 0; found && i < stencil.array_count; ++i) {
    if (!(stencil.arrays[i].traits & TABLE)) continue;
    Ref name(PyUnicode_InternFromString(stencil.arrays[i].name));
    if (!name || PyList_Append(found, name) < 0) return nullptr;
  }
  return found ? PyList_AsTuple(found) : nullptr;
}

void* find_symbol(const char* symbol) {
  void* address = front_library ? dlsym(front_library, symbol) : nullptr;
  if (!address) {
    const char* cause = dlerror();
    PyErr_Format(
        PyExc_ImportError,
        "the compiled stencils cannot be loaded: %s. If the model was built again, restart "
        "Python. Otherwise install it again",
        cause ? cause : "no library is open");
  }
  return address;
}

PyObject* new_shim(PyTypeObject* type, PyObject* arguments, PyObject*) {
  const char* symbol;
  PyObject *parameter_names, *defaults;
  Py_ssize_t positional_count;
  int returns_tuple;
  if (!PyArg_ParseTuple(arguments, "sO!O!np", &symbol, &PyTuple_Type, &parameter_names,
                        &PyTuple_Type, &defaults, &positional_count, &returns_tuple)) {
    return nullptr;
  }
  const auto* stencil = static_cast<const Stencil*>(find_symbol(symbol));
  Ref self(stencil ? type->tp_alloc(type, 0) : nullptr);
  if (!self) return nullptr;
  Shim& shim = *reinterpret_cast<Shim*>(self.get());
  shim.vectorcall = call_shim;
  shim.stencil = stencil;
  shim.positional_count = positional_count;
  shim.parameter_names = Py_NewRef(parameter_names);
  shim.defaults = Py_NewRef(defaults);
  shim.returns_tuple = returns_tuple;
  shim.table_names = table_names_of(*stencil);
  return shim.table_names ? self.release() : nullptr;
}

// The tuples hold only strings and numbers, so a cycle can pass through the dict alone.
int traverse_shim(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(reinterpret_cast<Shim*>(self)->dict);
  Py_VISIT(Py_TYPE(self));
  return 0;
}

void free_shim(PyObject* self) {
  Shim& shim = *reinterpret_cast<Shim*>(self);
  PyTypeObject* type = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  if (shim.weak_references) PyObject_ClearWeakRefs(self);
  Py_XDECREF(shim.parameter_names);
  Py_XDECREF(shim.defaults);
  Py_XDECREF(shim.table_names);
  Py_XDECREF(shim.dict);
  type->tp_free(self);
  Py_DECREF(type);
}

PyObject* represent_shim(PyObject* self) {
  return PyUnicode_FromFormat("<compiled stencil %s>",
                              reinterpret_cast<Shim*>(self)->stencil->name);
}

// Pickled and copied by name, as a function is.
PyObject* reduce_shim(PyObject* self, PyObject*) {
  return PyObject_GetAttrString(self, "__qualname__");
}

// Never binds, like its source. Having `__get__` makes `help` and `inspect` treat it as a routine.
PyObject* get_shim(PyObject* self, PyObject*, PyObject*) { return Py_NewRef(self); }

PyMemberDef shim_members[] = {
    {"__vectorcalloffset__", T_PYSSIZET, offsetof(Shim, vectorcall), READONLY, nullptr},
    {"__dictoffset__", T_PYSSIZET, offsetof(Shim, dict), READONLY, nullptr},
    {"__weaklistoffset__", T_PYSSIZET, offsetof(Shim, weak_references), READONLY, nullptr},
    {},
};
PyGetSetDef shim_properties[] = {
    {"__dict__", PyObject_GenericGetDict, nullptr, nullptr, nullptr},
    {},
};
PyMethodDef shim_methods[] = {{"__reduce__", reduce_shim, METH_NOARGS, nullptr}, {}};
PyType_Slot shim_slots[] = {
    {Py_tp_new, reinterpret_cast<void*>(new_shim)},
    {Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
    {Py_tp_traverse, reinterpret_cast<void*>(traverse_shim)},
    {Py_tp_dealloc, reinterpret_cast<void*>(free_shim)},
    {Py_tp_repr, reinterpret_cast<void*>(represent_shim)},
    {Py_tp_descr_get, reinterpret_cast<void*>(get_shim)},
    {Py_tp_members, shim_members},
    {Py_tp_getset, shim_properties},
    {Py_tp_methods, shim_methods},
    {},
};
PyType_Spec shim_spec = {
    "gt_aot.Shim", sizeof(Shim), 0,
    Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_IMMUTABLETYPE,
    shim_slots};

PyObject* open_front(PyObject*, PyObject* arguments) {
  PyObject* path;
  const char *symbol, *package;
  if (!PyArg_ParseTuple(arguments, "O&ss", PyUnicode_FSConverter, &path, &symbol, &package)) {
    return nullptr;
  }
  front_library = dlopen(PyBytes_AS_STRING(path), RTLD_NOW | RTLD_LOCAL);
  Py_DECREF(path);
  if (!(api = static_cast<const Api*>(find_symbol(symbol)))) return nullptr;
  if (!(runtime_package = PyUnicode_FromString(package))) return nullptr;
  Py_RETURN_NONE;
}

PyMethodDef functions[] = {{"open", open_front, METH_VARARGS, nullptr}, {}};
PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    "_dispatcher",
    nullptr,
    -1,
    functions,
    nullptr,
    nullptr,
    nullptr,
    nullptr,
};

PyObject* make_module() {
#define GT_AOT_INTERN(name) \
  if (!(names.name = PyUnicode_InternFromString(#name))) return nullptr;
  GT_AOT_NAMES(GT_AOT_INTERN)
#undef GT_AOT_INTERN
  if (!numpy::import()) return nullptr;
  Ref module(PyModule_Create(&definition));
  Ref type(module ? PyType_FromSpec(&shim_spec) : nullptr);
  return type && PyModule_AddObjectRef(module, "Shim", type) == 0 ? module.release() : nullptr;
}

}  // namespace
}  // namespace gt_aot::python

PyMODINIT_FUNC PyInit__dispatcher() { return gt_aot::python::make_module(); }
