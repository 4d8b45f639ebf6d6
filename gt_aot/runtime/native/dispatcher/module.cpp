// The type of every shim: a vectorcall that turns Python arguments into a call of the API
// library.
#include "python.hpp"  // first, as Python.h demands

#include <alloca.h>
#include <dlfcn.h>
#include <structmember.h>

#include "arguments.hpp"
#include "cartesian.hpp"
#include "results.hpp"

#ifdef GT_AOT_HAS_STEPS
#include "step.hpp"
#include "step_paths.hpp"
#endif

#define GT_AOT_ON_STACK(type, count) static_cast<type*>(alloca((count) * sizeof(type)))

namespace gt_aot::python {
namespace {

void* api_library;
const Api* api_functions;

GT_AOT_COLD PyObject* raise(gt_aot_status status) {
  PyObject* const types[] = {nullptr,           PyExc_TypeError,
                             PyExc_ValueError,  PyExc_OverflowError,
                             PyExc_MemoryError, PyExc_RuntimeError};
  return PyErr_Format(types[status], "%s", api_functions->last_error());
}

gt_aot_status launch_without_gil(const Call& call) {
  PyThreadState* thread = PyEval_SaveThread();
  const gt_aot_status status = api_functions->launch(call);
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
  if (const gt_aot_status status = api_functions->check(call)) return raise(status);
  if (call.device == GT_AOT_CUDA && !arrays.settle_stream()) return nullptr;
  if (stencil.result_count) return launch_with_results(shim, call);
  if (const gt_aot_status status = launch_without_gil(call)) return raise(status);
  Py_RETURN_NONE;
}

// Of an address, or of the tensor in a DLPack capsule.
PyObject* gpu_of(PyObject*, PyObject* memory) {
  void* address = nullptr;
  if (PyCapsule_IsValid(memory, "dltensor_versioned")) {
    const auto* versioned =
        static_cast<dlpack::VersionedTensor*>(PyCapsule_GetPointer(memory, "dltensor_versioned"));
    if (versioned->major == 1) address = versioned->tensor.data;
  } else if (PyCapsule_IsValid(memory, "dltensor")) {
    address = static_cast<dlpack::Tensor*>(PyCapsule_GetPointer(memory, "dltensor"))->data;
  } else if (!read_pointer(memory, address)) {
    return nullptr;
  }
  return PyLong_FromLong(driver::gpu_of(address));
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
  void* address = api_library ? dlsym(api_library, symbol) : nullptr;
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

#ifdef GT_AOT_HAS_STEPS
PyObject* new_step(PyTypeObject* type, PyObject* arguments, PyObject*) {
  const char *program, *functions;
  if (!PyArg_ParseTuple(arguments, "ss", &program, &functions)) return nullptr;
  Ref self(type->tp_alloc(type, 0));
  if (!self) return nullptr;
  StepRunner& runner = *reinterpret_cast<StepRunner*>(self.get());
  if (!(runner.program = static_cast<const steps::Program*>(find_symbol(program)))) return nullptr;
  const auto* found = static_cast<const steps::PythonApi* const*>(find_symbol(functions));
  if (!found) return nullptr;
  runner.functions = *found;
  runner.last_error = api_functions->last_error;
  return prepare(runner) ? self.release() : nullptr;
}

PyMethodDef step_methods[] = {
    {"gather", gather_inputs, METH_VARARGS, nullptr},
    {"changed", changed_inputs, METH_VARARGS, nullptr},
    {"run", run_step, METH_VARARGS, nullptr},
    {"save", save_step, METH_VARARGS, nullptr},
    {},
};
PyType_Slot step_slots[] = {
    {Py_tp_new, reinterpret_cast<void*>(new_step)},
    {Py_tp_dealloc, reinterpret_cast<void*>(free_step)},
    {Py_tp_methods, step_methods},
    {},
};
PyType_Spec step_spec = {"gt_aot.Step", sizeof(StepRunner), 0, Py_TPFLAGS_DEFAULT, step_slots};
#endif

PyObject* open_api(PyObject*, PyObject* arguments) {
  PyObject* path;
  const char *symbol, *package;
  if (!PyArg_ParseTuple(arguments, "O&ss", PyUnicode_FSConverter, &path, &symbol, &package)) {
    return nullptr;
  }
  api_library = dlopen(PyBytes_AS_STRING(path), RTLD_NOW | RTLD_LOCAL);
  Py_DECREF(path);
  if (!(api_functions = static_cast<const Api*>(find_symbol(symbol)))) return nullptr;
  if (!(runtime_package = PyUnicode_FromString(package))) return nullptr;
  Py_RETURN_NONE;
}

PyMethodDef functions[] = {
    {"open", open_api, METH_VARARGS, nullptr},
    {"gpu_of", gpu_of, METH_O, nullptr},
    {},
};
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
  const auto add = [&](const char* name, PyType_Spec& spec) {
    return PyModule_AddObjectRef(module, name, Ref(PyType_FromSpec(&spec))) == 0;
  };
  if (!module || !add("Shim", shim_spec)) return nullptr;
#ifdef GT_AOT_HAS_STEPS
  if (!add("Step", step_spec)) return nullptr;
#endif
  return module.release();
}

}  // namespace
}  // namespace gt_aot::python

PyMODINIT_FUNC PyInit__dispatcher() { return gt_aot::python::make_module(); }
