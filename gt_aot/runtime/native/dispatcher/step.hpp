// The type that runs a step for Python. One object serves one call at a time.
#pragma once

#include "step_values.hpp"

namespace gt_aot::python {

struct StepRunner {
  PyObject_HEAD const steps::Program* program;
  const steps::PythonApi* functions;
  const char* (*last_error)();
  steps::Machine* machine;
  steps::Value* inputs;  // these three have one entry for each path
  steps::Array* arrays;
  PyObject** owners;
};

// One call: it reads the inputs, and takes callbacks and assignments back to Python.
class StepCall final : public steps::Caller {
 public:
  StepCall(StepRunner& runner, PyObject* sources, PyObject* on_event)
      : runner_(runner), sources_(sources), on_event_(on_event), arrays_(call_, runner.owners) {}

  bool read_inputs(bool reads_all) {
    const steps::Span<steps::Path>& paths = runner_.program->paths;
    if (PyList_GET_SIZE(sources_) != paths.count) {
      PyErr_SetString(PyExc_ImportError, "the step was built again. Restart Python");
      return false;
    }
    constexpr int BITS = 9;  // many paths lead to one array
    int latest[1 << BITS];
    memset(latest, -1, sizeof latest);
    StepValueReader reader(arrays_, held_);
    for (int at = 0; held_ && at < paths.count; ++at) {
      if (!reads_all && !(paths[at].traits & steps::OPERAND)) continue;
      PyObject* const object = PyList_GET_ITEM(sources_, at);
      int& known = latest[uintptr_t(object) * 0x9e3779b97f4a7c15 >> (64 - BITS)];
      if (known >= 0 && PyList_GET_ITEM(sources_, known) == object) {
        (runner_.inputs[at] = runner_.inputs[known]).source = at;
      } else if (!reader.read(object, known = at, runner_.inputs[at], runner_.arrays[at])) {
        return false;
      }
    }
    setting = {Language::python, call_.stream, call_.gpu, call_.synchronize};
    return held_;
  }

  template <class Work>
  steps::Outcome without_gil(const Work& work) {
    thread_ = PyEval_SaveThread();
    const steps::Outcome outcome = work();
    PyEval_RestoreThread(thread_);
    return outcome;
  }

  steps::Setting setting = {};

 private:
  bool act(const steps::Instruction& each, const steps::Value* operands,
           steps::Value& result) override {
    PyEval_RestoreThread(thread_);
    const bool is_done = tell_python(each, operands, result);
    thread_ = PyEval_SaveThread();
    return is_done;
  }

  bool tell_python(const steps::Instruction& each, const steps::Value* operands,
                   steps::Value& result) {
    Ref given(PyTuple_New(each.count));
    for (int at = 0; given && at < each.count; ++at) {
      PyObject* const object = object_of(operands[at], sources_, setting);
      if (!object) return false;
      PyTuple_SET_ITEM(given.get(), at, object);
    }
    const Ref answer(given ? PyObject_CallFunction(on_event_, "iO", each.detail, given.get())
                           : nullptr);
    if (!answer || answer == Py_None) return answer;
    if (PyList_Append(sources_, answer) < 0) return false;
    Call own = {stencil_, nullptr, nullptr, nullptr, Language::python};
    PyObject* owner;
    ArrayReader arrays(own, &owner);
    return StepValueReader(arrays, held_)
        .read(answer, PyList_GET_SIZE(sources_) - 1, result, result_);
  }

  static Stencil named(const char* name) {
    Stencil stencil = {};
    stencil.name = name;
    return stencil;
  }

  StepRunner& runner_;
  PyObject *sources_, *on_event_;
  const Stencil stencil_ = named(runner_.program->name);
  Call call_ = {stencil_, nullptr, nullptr, nullptr, Language::python};
  ArrayReader arrays_;
  Ref held_{PyList_New(0)};
  steps::Array result_;
  PyThreadState* thread_;
};

// None, or the status, whether an assumption failed, the class that the source raises, and why.
inline PyObject* report(const StepRunner& runner, const steps::Outcome& outcome) {
  if (PyErr_Occurred()) return nullptr;
  if (outcome.status == GT_AOT_OK) Py_RETURN_NONE;
  const char* const message = runner.last_error();
  return Py_BuildValue("iizN", outcome.status, outcome.is_assumption, outcome.exception,
                       PyUnicode_DecodeUTF8(message, strlen(message), "replace"));
}

inline PyObject* run_step(PyObject* self, PyObject* arguments) {
  StepRunner& runner = *reinterpret_cast<StepRunner*>(self);
  PyObject *sources, *on_event;
  if (!PyArg_ParseTuple(arguments, "O!O", &PyList_Type, &sources, &on_event)) return nullptr;
  StepCall call(runner, sources, on_event);
  if (!call.read_inputs(false)) return nullptr;
  return report(runner, call.without_gil([&] {
    return runner.functions->run(*runner.machine, runner.inputs, call.setting, call,
                                 on_event == Py_None);
  }));
}

inline PyObject* save_step(PyObject* self, PyObject* arguments) {
  StepRunner& runner = *reinterpret_cast<StepRunner*>(self);
  PyObject* sources;
  const char* file;
  if (!PyArg_ParseTuple(arguments, "O!y", &PyList_Type, &sources, &file)) return nullptr;
  StepCall call(runner, sources, nullptr);
  if (!call.read_inputs(true)) return nullptr;
  return report(runner, call.without_gil([&] {
    return runner.functions->save(*runner.machine, runner.inputs, call.setting, file);
  }));
}

inline bool prepare(StepRunner& runner) {
  const int count = runner.program->paths.count;
  runner.machine = runner.functions->make(*runner.program);
  runner.inputs = static_cast<steps::Value*>(PyMem_Calloc(count, sizeof(steps::Value)));
  runner.arrays = PyMem_New(steps::Array, count);
  runner.owners = PyMem_New(PyObject*, count);
  return (runner.machine && runner.inputs && runner.arrays && runner.owners) || PyErr_NoMemory();
}

inline void free_step(PyObject* self) {
  StepRunner& runner = *reinterpret_cast<StepRunner*>(self);
  PyTypeObject* const type = Py_TYPE(self);
  if (runner.machine) runner.functions->free(runner.machine);
  PyMem_Free(runner.inputs);
  PyMem_Free(runner.arrays);
  PyMem_Free(runner.owners);
  type->tp_free(self);
  Py_DECREF(type);
}

}  // namespace gt_aot::python
