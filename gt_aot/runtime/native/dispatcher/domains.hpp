// The names and first indices of a GT4Py domain.
#pragma once

#include "python.hpp"

namespace gt_aot::python {

struct Domain {
  PyObject* object;      // owned, so that its address stays its own
  PyObject* dimensions;  // an owned tuple of the strings that `names` point into
  const char* names[GT_AOT_MAX_RANK];
  int64_t starts[GT_AOT_MAX_RANK];
  int rank;
};

// Looking up a domain's attributes takes several times as long as all the guards of its field. A
// frozen dataclass cannot change, so what it held is kept here, by its address.
constexpr int DOMAIN_BITS = 11;
inline Domain known_domains[1 << DOMAIN_BITS];

inline bool is_frozen(PyObject* object) {
  Ref frozen = attribute(attribute(object, names.__dataclass_params__), names.frozen);
  PyErr_Clear();
  return frozen == Py_True;
}

inline bool apply(const Domain& domain, const Subject& subject, const ArraySpec& spec,
                  gt_aot_view& view, const char** found_names) {
  if (domain.rank != spec.rank) {
    return subject.refuse(PyExc_ValueError, "must have a domain of %d dimensions, got one of %d",
                          spec.rank, domain.rank);
  }
  const char* expected = spec.dimension_names;
  for (int d = 0; d < domain.rank; ++d) {
    view.origin[d] = domain.starts[d];
    if (found_names) found_names[d] = domain.names[d];
    if (!expected) continue;
    if (*expected && strcmp(domain.names[d], expected)) {
      return subject.refuse(PyExc_TypeError, "must have %s as dimension %d, got %s", expected, d,
                            domain.names[d]);
    }
    expected += strlen(expected) + 1;
  }
  return true;
}

// Checks the dimensions against the stencil's, and gives the view its origin. The names that it
// finds last as long as the domain does.
inline bool read_domain(PyObject* object, const Subject& subject, const ArraySpec& spec,
                        gt_aot_view& view, const char** found_names = nullptr) {
  Domain& known = known_domains[uintptr_t(object) * 0x9e3779b97f4a7c15 >> (64 - DOMAIN_BITS)];
  if (known.object == object) return apply(known, subject, spec, view, found_names);

  Ref dims = attribute(object, names.dims);
  Ref ranges = attribute(dims ? object : nullptr, names.ranges);
  if (!ranges) return subject.refuse_unreadable();
  const Py_ssize_t rank = PyTuple_Check(dims) ? PyTuple_GET_SIZE(dims.get()) : -1;
  if (rank > GT_AOT_MAX_RANK || !is_tuple(ranges, rank)) {
    return subject.refuse(PyExc_TypeError, "must have a GT4Py domain, got %S", object);
  }
  Domain domain = {};
  domain.rank = int(rank);
  Ref dimensions(PyTuple_New(rank));
  if (!dimensions) return false;
  for (int d = 0; d < rank; ++d) {
    PyObject* name = PyObject_GetAttr(PyTuple_GET_ITEM(dims.get(), d), names.value);
    PyTuple_SET_ITEM(dimensions.get(), d, name);
    if (!name || !(domain.names[d] = PyUnicode_AsUTF8(name))) return subject.refuse_unreadable();
    if (!read_integer(attribute(PyTuple_GET_ITEM(ranges.get(), d), names.start),
                      domain.starts[d])) {
      return subject.refuse(PyExc_ValueError, "must have a finite domain, got %S", object);
    }
  }
  if (!apply(domain, subject, spec, view, found_names)) return false;
  if (is_frozen(object)) {
    domain.object = Py_NewRef(object);
    domain.dimensions = dimensions.release();
    const Ref replaced[] = {Ref(known.object), Ref(known.dimensions)};
    known = domain;
  }
  return true;
}

}  // namespace gt_aot::python
