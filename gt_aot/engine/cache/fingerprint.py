"""The key of a lowering: a hash of all that a stencil reaches, by value.

It is conservative. It may include something that has no effect, which only costs a rebuild. An
object that it cannot read makes the stencil uncacheable.
"""

from __future__ import annotations

import builtins
import contextlib
import copyreg
import enum
import functools
import hashlib
import importlib
import importlib.util
import sys
import types
from collections import ChainMap, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import gt_aot
from gt_aot import frontends
from gt_aot.engine.cache import digest, function_source, known_libraries
from gt_aot.frontends.traits import TRAITS
from gt_aot.stencil import Options, Stencil

_ATOMS = (
    type(None),
    type(...),
    type(NotImplemented),
    object,
    bool,
    int,
    float,
    complex,
    str,
    bytes,
)
_HEAP_TYPE = 1 << 9
"""Py_TPFLAGS_HEAPTYPE, which every class that is written in Python has."""
_LOWERING_FOLDERS = ("frontends", "ir", "lowering", "passes", "targets")
_BOUND = (types.BuiltinFunctionType, types.MethodWrapperType)
_SLOTS = (
    types.ClassMethodDescriptorType,
    types.GetSetDescriptorType,
    types.MemberDescriptorType,
    types.MethodDescriptorType,
    types.WrapperDescriptorType,
)
_BOOKKEEPING = frozenset(
    """__annotate_func__ __builtins__ __cached__ __dataclass_fields__ __dataclass_params__ __doc__
    __file__ __firstlineno__ __loader__ __path__ __slotnames__ __spec__ __warningregistry__
    _abc_impl""".split()  # noqa: SIM905
)
_ENUM_INTERNALS = frozenset(
    """_all_bits_ _boundary_ _flag_mask_ _generate_next_value_ _hashable_values_ _inverted_
    _iter_member_ _member_names_ _member_type_ _name_ _new_member_ _singles_mask_ _sort_order_
    _unhashable_values_ _unhashable_values_map_ _use_args_ _value2member_map_ _value_
    _value_repr_""".split()  # noqa: SIM905
)
"""They follow from the members, and some are filled on use."""


@dataclass(frozen=True)
class Fingerprint:
    key: str | None
    """None where the stencil must not be cached."""
    why_uncacheable: str | None
    parts: Mapping[str, str]
    """A short hash for each thing reached, by a name fit to show, to tell what changed."""
    modules: frozenset[str]
    """Where the functions that it reaches are defined."""
    reached: frozenset[int]
    """The `id` of each object that it reaches."""


def take(
    stencil: Stencil,
    options: Options,
    configuration: Callable[[str], object] = frontends.configuration,
) -> Fingerprint:
    """A caller with many stencils passes a cached `configuration`."""
    involved = frontends.involved(stencil, options)
    libraries = frozenset(name for each in involved for name in TRAITS[each].libraries)
    hasher = _Hasher()
    hasher.add_as("gt-aot or a library that it uses", _tools_digest(libraries))
    hasher.add_as("DaCe's or GT4Py's configuration", tuple(map(configuration, involved)))
    hasher.add_as("its definition", (stencil.qualified_name, stencil.frontend, stencil.definition))
    # It can use only a table that it names, unless GT4Py's optimiser is given them all.
    tables = (x for x in options.connectivities if x[0] in hasher.texts or options.gt4py_options)
    hasher.add_as("the settings", {**vars(options), "connectivities": tuple(tables)})
    return Fingerprint(
        key=None if hasher.why_uncacheable else hasher.whole.hexdigest(),
        why_uncacheable=hasher.why_uncacheable,
        parts={label: part.hexdigest()[:12] for label, part in hasher.parts.items()},
        modules=frozenset(hasher.modules),
        reached=frozenset(hasher.seen),
    )


@functools.cache
def _tools_digest(libraries: frozenset[str]) -> str:
    own = Path(gt_aot.__file__).parent
    return digest.of_values(
        [digest.of_tree(own / folder) for folder in _LOWERING_FOLDERS],
        [digest.of_file(own / f"{name}.py") for name in ("manifest", "signature", "stencil")],
        digest.of_tree(own / "runtime" / "python"),
        [known_libraries.identity(name) for name in ("python", *sorted(libraries))],
    )


class _Hasher:
    def __init__(self) -> None:
        self.whole = hashlib.sha256()
        self.parts: defaultdict[str, Any] = defaultdict(hashlib.sha256)
        self.why_uncacheable: str | None = None
        self.modules: set[str] = set()
        self.texts: set[str] = set()
        # Each object is kept, since the id of one that was freed would be given out again.
        self.seen: dict[int, tuple[int, object]] = {}
        self._label = ""

    def add_as(self, label: str, value: object) -> None:
        with self._labelled(label):
            try:
                self._add(value)
            except Exception as error:  # the user's own __reduce__, or data nested too deep
                self._mark_uncacheable(f"something that cannot be read ({error})")

    def _add(self, value: Any) -> None:
        kind = type(value)
        if kind is str:
            self.texts.add(value)
        if kind in _ATOMS:
            self._write(kind.__name__, "" if kind is object else repr(value))
        elif kind is tuple:
            self._add_all("tuple", value)
        elif kind in (set, frozenset):
            self._add_all("set", sorted(value, key=self._sort_key))
        elif id(value) in self.seen:
            self.whole.update(b"again %d;" % self.seen[id(value)][0])
        else:
            self.seen[id(value)] = (len(self.seen), value)
            self._add_object(value)

    def _add_object(self, value: Any) -> None:
        kind = type(value)
        if kind is list:
            self._add_all("list", value)
        elif kind in (dict, types.MappingProxyType):
            self._add_all("dict", value.items())
        elif kind is types.FunctionType:
            self._add_function(value)
        elif issubclass(kind, types.ModuleType):
            self._add_module(value)
        elif (parts := frontends.parts(value)) is not None:
            self._add_all(kind.__qualname__, parts)
            if captured := frontends.captured_scope(value):
                self._add_names(*captured)
        elif issubclass(kind, type):
            self._add_class(value)
        elif issubclass(kind, enum.Enum):
            attributes = _without_enum_internals(vars(value))
            self._add_all("member", (kind, value.name, value.value, attributes))
        elif kind in (np.ndarray, np.memmap) and not value.dtype.hasobject:
            self._write("array", repr((value.dtype.descr, value.shape, value.strides)))
            self._write(digest.of_bytes(value.tobytes()))
        elif kind is types.MethodType:
            self._add_all("method", (value.__self__, value.__func__))
        elif kind in (staticmethod, classmethod):
            self._add_all(kind.__name__, (value.__func__,))
        elif kind is property:
            self._add_all("property", (value.fget, value.fset))
        elif kind is functools.cached_property:
            self._add_all("property", (value.func,))
        elif kind in _SLOTS:
            self._add_all("slot", (value.__objclass__, value.__name__))
        elif issubclass(kind, _BOUND):
            self._add_builtin(value)
        else:
            self._add_instance(value)

    def _add_function(self, function: types.FunctionType) -> None:
        # Not __module__, which a decorator copies from the function that it wraps.
        module = str(function.__globals__.get("__name__"))
        cells = {}
        for name, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        ):
            with contextlib.suppress(ValueError):  # not yet assigned
                cells[name] = cell.cell_contents
        if known_libraries.is_library(module):
            self._add_name(module, function.__qualname__)
            if (
                not known_libraries.is_library(str(function.__module__))
                or "<" in function.__qualname__
            ):
                self._add((cells, getattr(function, "__wrapped__", None)))
            return
        self.modules.add(module)
        source = function_source.read(function)
        with self._labelled(f"the function {function.__name__}"):
            self._write("function", function.__name__, source.text)
            self._add((function.__defaults__, function.__kwdefaults__, function.__annotations__))
            self._add(vars(function))
            for name in source.imports:
                self._add_import(name, function.__globals__.get("__package__"))
        self._add_names(function, ChainMap(cells, function.__globals__, vars(builtins)))
        if "__class__" in cells:  # super() reaches it without naming it
            self._add(cells["__class__"])

    def _add_names(self, function: types.FunctionType, scope: Mapping[str, object]) -> None:
        for chain in function_source.read(function).chains:
            if chain[0] in scope:
                with self._labelled(f"`{'.'.join(chain)}`"):
                    self._write(*chain)
                    self._add_attribute(scope[chain[0]], chain[1:])

    def _add_attribute(self, value: object, attributes: Iterable[str]) -> None:
        """Only what is read counts, so that an edit to one constant spares the users of others."""
        for attribute in attributes:
            try:
                value = getattr(value, attribute)
            except Exception:
                break
        self._add(value)

    def _add_import(self, name: str, package: str | None) -> None:
        name = importlib.util.resolve_name(name, package)
        parent, _, member = name.rpartition(".")
        if known_libraries.is_library(name):
            self._add_name(name, member)
            return
        try:
            self._add(importlib.import_module(name))
        except ModuleNotFoundError:
            self._add_attribute(importlib.import_module(parent or name), [member])

    def _add_module(self, module: types.ModuleType) -> None:
        if known_libraries.is_library(module.__name__):
            self._add_name(module.__name__, "")
        else:
            self.modules.add(module.__name__)
            self._add_namespace(vars(module))

    def _add_class(self, kind: type) -> None:
        # A class made by a library's factory claims to be the library's, but is not found in it.
        module = str(kind.__module__)
        home = sys.modules.get(module)
        is_native = not kind.__flags__ & _HEAP_TYPE
        is_listed = hasattr(home, kind.__qualname__.partition(".")[0])
        if known_libraries.is_library(module) and (is_native or is_listed):
            self._add_name(module, kind.__qualname__)
        elif is_native:
            self._mark_uncacheable(f"{module}.{kind.__qualname__}, which is compiled code")
        else:
            self._add_all("class", (kind.__qualname__, type(kind), *kind.__bases__))
            is_enum = issubclass(kind, enum.Enum)
            self._add_namespace(_without_enum_internals(vars(kind)) if is_enum else vars(kind))

    def _add_builtin(self, function: Any) -> None:
        owner = function.__self__
        if owner is not None and not isinstance(owner, types.ModuleType):
            self._add_all("method", (function.__name__, owner))
        elif known_libraries.is_library(module := str(function.__module__)):
            self._add_name(module, function.__name__)
        else:
            self._mark_uncacheable(f"{module}.{function.__name__}, which is compiled code")

    def _add_instance(self, value: Any) -> None:
        """By the state that pickle would save."""
        kind = type(value)
        self._add(kind)
        reduce = copyreg.dispatch_table.get(kind)
        try:
            recipe = reduce(value) if reduce else value.__reduce_ex__(4)
        except Exception:
            self._mark_uncacheable(f"a {kind.__qualname__}, whose state cannot be read")
            return
        if isinstance(recipe, str):
            self._add_named_instance(value, recipe)
            return
        items = (list(part) if isinstance(part, Iterator) else part for part in recipe)
        self._add_all("instance", items)
        if not known_libraries.is_library(str(kind.__module__)):  # __getstate__ may leave some out
            self._add(getattr(value, "__dict__", None))

    def _add_named_instance(self, value: Any, name: str) -> None:
        module = str(getattr(value, "__module__", None) or type(value).__module__)
        if known_libraries.is_library(module) and name.replace(".", "").isidentifier():
            self._add_name(module, name)
        elif hasattr(value, "__wrapped__"):
            self._add(value.__wrapped__)
        elif type(value).__module__ == "typing":
            self._write(name)
            self._add(
                [getattr(value, key, None) for key in ("__bound__", "__supertype__", "__value__")]
            )
        else:
            self._mark_uncacheable(f"{name}, whose state cannot be read")

    def _add_namespace(self, namespace: Mapping[str, object]) -> None:
        names = sorted(set(namespace) - _BOOKKEEPING)
        self._add_all("namespace", ((name, namespace[name]) for name in names))

    def _add_name(self, module: str, name: str) -> None:
        if known_libraries.is_impure(module, name):
            self._mark_uncacheable(
                f"{module}.{name}".rstrip(".") + ", which may differ from run to run"
            )
        self._write("library", module, name, known_libraries.identity(module.partition(".")[0]))

    def _add_all(self, tag: str, values: Iterable[object]) -> None:
        self._write(tag)
        for value in values:
            self._add(value)
        self._write("end")

    def _sort_key(self, member: object) -> str:
        """An order for the members of a set that does not depend on PYTHONHASHSEED."""
        apart = _Hasher()
        apart._add(member)
        return apart.whole.hexdigest()

    def _write(self, *words: str) -> None:
        text = ascii(words).encode()
        self.whole.update(text)
        self.parts[self._label].update(text)

    def _mark_uncacheable(self, what: str) -> None:
        self.why_uncacheable = self.why_uncacheable or f"{self._label} reaches {what}"

    @contextlib.contextmanager
    def _labelled(self, label: str) -> Iterator[None]:
        outer, self._label = self._label, label
        try:
            yield
        finally:
            self._label = outer


def _without_enum_internals(namespace: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in namespace.items() if name not in _ENUM_INTERNALS}
