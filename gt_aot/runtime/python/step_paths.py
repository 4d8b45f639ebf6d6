"""How each link of a step's paths is followed. The tracer and the built step both use these.

No link runs code of the model's, so following one early changes nothing. Where it cannot be
followed, it raises one of `BROKEN` or gives `MISSING`.
"""

from __future__ import annotations

import collections
import functools
import hashlib
import sys
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

MISSING: Any = ...
"""The dispatcher knows it too."""
BROKEN = (AttributeError, LookupError, TypeError)

_LIBRARIES = {*sys.stdlib_module_names, "numpy", "dace", "gt4py", "scipy"}
_STAND_INS = {"cupy": "numpy", "cupyx": "numpy", "array_api_compat": "numpy"}
_CONTAINERS = (tuple, list, dict, collections.deque, types.MappingProxyType)
_PLAIN_DESCRIPTORS = ("member_descriptor", "getset_descriptor", "_tuplegetter")
_WRAPPERS = (types.MethodType, property, staticmethod, classmethod, functools.cached_property)
_SHORTCUTS = ("", "item", "attribute", "identity", "container", "length", "keys_as_text")
_ANSWERED_BY: dict[str, Callable[[Any], Any]] = {
    "identity": lambda owner: owner,
    "container": type,
    "keys_as_text": lambda owner: _keys(owner),
}


class Link(NamedTuple):
    """The last link of a path, as dispatcher/step_paths.hpp reads it."""

    read: Callable[..., Any]
    """Takes the value of the path `parent`, and that of `key_path` if there is one."""
    parent: int = -1
    key_path: int = -1
    shortcut: int = 0
    key: Any = None
    memo: Any = None


def link(kind: str, key: Any, parent: int = -1, key_path: int = -1) -> Link:
    memo: Any = None
    function = read = LINKS[kind]
    if kind == "attribute":
        read = _attribute(key, memo := {})
    elif kind in _ANSWERED_BY:
        read = _remembering(function, _ANSWERED_BY[kind], memo := [MISSING, MISSING])
    elif key is not MISSING:
        read = lambda owner: function(owner, key)  # noqa: E731
    shortcut = _SHORTCUTS.index(kind) if kind in _SHORTCUTS else 0
    return Link(read, parent, key_path, shortcut, key, memo)


def module(name: str) -> Any:
    return sys.modules.get(name) or (
        sys.modules["__main__"] if module_name("__main__") == name else MISSING
    )


def module_name(name: str) -> str:
    """A build imports a script as a module, so that is its name here too."""
    if name not in ("__main__", "__mp_main__"):
        return name
    script = sys.modules[name]
    return str(getattr(script.__spec__, "name", Path(getattr(script, "__file__", name)).stem))


def resolve(name: str) -> Any:
    """What `module:Class.member` names, among the modules that are loaded."""
    home, _, inner = name.partition(":")
    found = module(home)
    for part in inner.split("."):
        found = getattr(found, part, MISSING)
    return found


def source_digest(file: str | Path) -> str:
    """A checkout may change the line endings."""
    return hashlib.sha256(Path(file).read_bytes().replace(b"\r\n", b"\n")).hexdigest()[:32]


def class_member(kind: type, name: str, after: type | None = None) -> Any:
    order = kind.__mro__[kind.__mro__.index(after) + 1 :] if after else kind.__mro__
    for each in order:
        if name in each.__dict__:
            return as_written(each.__dict__[name])
    return MISSING


def as_written(function: Any) -> Any:
    """The function of which a step has taken the place."""
    is_ours = type(function) is types.FunctionType and "_gt_aot_step" in function.__dict__
    return function.__wrapped__ if is_ours else function


def member(owner: object, name: str) -> Any:
    """The method or property of its class, unless an attribute of its own hides that."""
    found = class_member(type(owner), name)
    is_hidden = not hasattr(found, "__set__") and name in getattr(owner, "__dict__", ())
    return MISSING if is_hidden else found


def is_plain(kind: type, name: str) -> bool:
    """Whether the class leaves the attribute to the instance, or holds a mere value."""
    found = type(class_member(kind, name))
    return not hasattr(found, "__get__") or found.__name__ in _PLAIN_DESCRIPTORS


def _attribute(name: str, getters: dict[type, Callable[[Any, str], Any]]) -> Callable[[Any], Any]:
    def read(owner: Any) -> Any:
        kind = type(owner)
        return (getters.get(kind) or getters.setdefault(kind, _getter(kind, name)))(owner, name)

    return read


def _getter(kind: type, name: str) -> Callable[[Any, str], Any]:
    if issubclass(kind, type):
        return getattr
    if isinstance(class_member(kind, "__getattribute__"), types.FunctionType):
        return lambda owner, name: MISSING
    if is_plain(kind, name):
        return object.__getattribute__
    if hasattr(class_member(kind, name), "__set__"):
        return lambda owner, name: MISSING
    return lambda owner, name: vars(owner)[name]  # as that of a cached property


def has(owner: object, name: str) -> bool:
    found = class_member(owner if isinstance(owner, type) else type(owner), name)
    if isinstance(found, types.MemberDescriptorType):
        return hasattr(owner, name)
    is_in_class = found is not MISSING and not isinstance(found, functools.cached_property)
    return is_in_class or name in getattr(owner, "__dict__", ())


def can_assign(owner: object, name: str) -> bool:
    """Whether assigning to it does no more than that."""
    found = class_member(type(owner), name)
    is_slot = isinstance(found, types.MemberDescriptorType)
    is_own = is_slot or (hasattr(owner, "__dict__") and not hasattr(found, "__set__"))
    return is_own and not isinstance(owner, type)


def container(owner: Any) -> Any:
    """`list`, `dict` and so on, for one that behaves as those do."""
    kind: Any = type(owner)
    return _container_of(kind)


@functools.cache
def _container_of(kind: Any) -> Any:
    for base in (each for each in _CONTAINERS if issubclass(kind, each)):
        own = (class_member(kind, x) for x in ("__getitem__", "__setitem__", "__iter__", "__len__"))
        if not any(isinstance(each, types.FunctionType) for each in own):
            return "dict" if hasattr(base, "keys") else base.__name__
    return MISSING


def item(owner: Any, key: Any) -> Any:
    kind = container(owner)
    return MISSING if kind is MISSING or (kind == "dict" and key not in owner) else owner[key]


def identity(value: Any) -> str:
    """What stands for a function, a class or a module, in any process that has the same source."""
    value = as_written(value)
    if isinstance(value, types.ModuleType):
        root = value.__name__.partition(".")[0]
        is_top = value.__name__.rpartition(".")[2] in ("numpy", "cupy")
        return f"module {'numpy' if is_top and library_of(root) else module_name(value.__name__)}"
    if isinstance(value, np.dtype):
        return f"dtype {value}"
    if isinstance(value, types.FunctionType):
        home, code = value.__globals__.get("__name__", ""), value.__code__
        if (home, code.co_name) == ("contextlib", "helper"):
            return "a context manager"
        if root := library_of(home):
            return f"{root}.{code.co_name}"
        is_generated = code.co_filename.startswith("<")
        line = 0 if is_generated else code.co_firstlineno
        return f"function {module_name(home)}:{code.co_name}:{line}"
    if isinstance(value, type):
        root, name = library_of(value.__module__), value.__qualname__
        return f"{root}.{name}" if root else f"class {module_name(value.__module__)}:{name}"
    return _identity_of_instance(value)


def _identity_of_instance(value: Any) -> str:
    kind = type(value)
    if kind.__name__ == "ufunc":
        return f"numpy.{value.__name__.removeprefix('cupy_')}"
    for base in (*_WRAPPERS, functools.partial):
        own = (class_member(kind, name) for name in ("__get__", "__set__", "__call__"))
        if isinstance(value, base) and (
            library_of(kind.__module__) or not any(isinstance(x, types.FunctionType) for x in own)
        ):
            return f"a {base.__name__}"
    is_bound = not isinstance(getattr(value, "__self__", None), types.ModuleType | None)
    if library_of(kind.__module__) and callable(value) and not is_bound:
        root = library_of(str(getattr(value, "__module__", "")))
        if root and hasattr(value, "__name__"):
            return f"{root}.{value.__name__}"
    return f"an instance of {identity(kind)}"


def library_of(name: str) -> str:
    """Of a module. It is empty for one of the model's."""
    root, *inner = name.split(".")
    if root == "gt4py":
        return ".".join((root, *inner[:1]))
    is_library = root in _LIBRARIES and root != "__main__"
    return _STAND_INS.get(root) or (root.lstrip("_") if is_library else "")


def _remembering(
    function: Callable[[Any], Any], deciding: Callable[[Any], Any], latest: list[Any]
) -> Callable[[Any], Any]:
    """Leaves in `latest` what decides the answer, and the answer."""

    def read(owner: Any) -> Any:
        latest[:] = deciding(owner), (answer := function(owner))
        return answer

    return read


def is_host_call(owner: Any, name: str) -> bool:
    """For a method, `owner` is the instance, of that class or of one derived from it."""
    home, _, inner = name.partition(":")
    kind = resolve(f"{home}:{inner.rpartition('.')[0]}") if "." in inner else None
    return kind in type(owner).__mro__ or as_written(owner) is as_written(resolve(name))


def _keys(owner: Any) -> Any:
    return tuple(owner) if container(owner) == "dict" else MISSING


LINKS: dict[str, Callable[..., Any]] = {
    "attribute": getattr,
    "item": item,
    "member": member,
    "class_member": class_member,
    "program": lambda owner, name: (
        getattr(owner, name) if type(member(owner, name)).__module__[:5] == "dace." else MISSING
    ),
    "inherited_by": lambda after, owner: super(after, owner),
    "inherited": lambda bound, name: class_member(bound.__self_class__, name, bound.__thisclass__),
    "type": type,
    "cell": lambda function, index: as_written(function).__closure__[index].cell_contents,
    "default": lambda function, key: getattr(
        as_written(function), "__kwdefaults__" if isinstance(key, str) else "__defaults__"
    )[key],
    "has": has,
    "can_assign": can_assign,
    "container": container,
    "length": lambda owner: MISSING if container(owner) is MISSING else len(owner),
    "keys": _keys,
    "keys_as_text": lambda owner: repr(_keys(owner)),
    "has_key": lambda owner, key: key in owner if container(owner) == "dict" else MISSING,
    "identity": identity,
    "is_instance": isinstance,
    "equals": lambda owner, other: bool(owner == other),
    "is_host_call": is_host_call,
}
"""`build` and `external`, which lead from a stencil to its build, are in `step_stencils`."""
