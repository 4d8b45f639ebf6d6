// Calls a Python function through the C API, as a host with an embedded interpreter does.
#include <Python.h>

#include "timing.hpp"

extern "C" double measure(PyObject* function, int calls) {
  double u[16] = {1}, out[16] = {};
  const auto wrap = [](double* data) {
    return PyMemoryView_FromMemory(reinterpret_cast<char*>(data), sizeof u, PyBUF_WRITE);
  };
  return best_time(calls, [&] {
    if (PyErr_Occurred()) return;
    Py_XDECREF(PyObject_CallFunction(function, "NNd", wrap(u), wrap(out), 2.0));
  });
}
