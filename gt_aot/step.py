"""A step as the build compiles it. Plain data: a program over one file of registers.

The registers are the step's paths, then its constants, then the results of its instructions.
`runtime/native/include/gt_aot/step_program.hpp` has the same in C++.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from gt_aot.signature import Signature

FOLDER = "gt-aot.steps"
VERSION = 1
MOST_VARIANTS = 16

Constant = bool | int | float | str | None


@dataclass(frozen=True)
class StepSettings:
    function: str
    host_calls: tuple[str, ...] = ()


@dataclass(frozen=True)
class Declared:
    """The type of an input in the recorded call. It shapes the hosts' interfaces, and no more."""

    dtype: str
    """Or one of Python's own `bool`, `int` and `float`."""
    rank: int | None = None


@dataclass(frozen=True)
class Path:
    """The way from an argument or a module to a value, as a link from an earlier path."""

    name: str
    parent: int
    link: str
    key: tuple[Any, ...]
    """Empty, or a constant."""
    key_path: int
    """Where the key is the value of another path. Else -1."""
    link_number: int
    """The same for links that differ only in their parent."""
    alias_class: int
    """Paths that an assignment may lead to one object share it, and have the same links."""
    is_operand: bool = False
    is_assigned: bool = False
    is_read_after_callback: bool = False
    is_opaque: bool = False
    default: int = -1
    """The register of the constant that a host need not give."""
    short_name: str = ""
    declared: Declared | None = None
    is_keyword: bool = False
    is_written: bool = False
    is_table: bool = False
    is_reversed: bool = False
    """In Fortran, as the arrays of DaCe programs are."""


@dataclass(frozen=True)
class Instruction:
    code: str
    target: int
    operands: tuple[int, ...]
    text: str
    """Where it comes from, for messages."""
    detail: int = 0
    """The stencil, the event, the buffer, or the first instruction of a branch's second side."""
    more: int = 0
    """The callback, the first buffer of a stencil's results, or the end of a branch."""
    spelling: str = ""
    """A letter for each index of a view, or the names of a callback's arguments."""


@dataclass(frozen=True)
class Step:
    name: str
    settings: StepSettings
    digest: str
    """Of the trace and of the stencils' signatures. A state file serves one."""
    sources: tuple[tuple[str, str], ...]
    paths: tuple[Path, ...]
    keywords: tuple[Path, ...]
    """In the order of the function's parameters."""
    constants: tuple[Constant, ...]
    register_count: int
    buffer_count: int
    variants: tuple[int, ...]
    """Where each starts among the instructions."""
    instructions: tuple[Instruction, ...]
    stencils: tuple[Signature, ...]
    callbacks: tuple[str, ...]
    events: tuple[dict[str, Any], ...]
    """What Python does at each callback, assignment and result, as JSON."""
    families: dict[str, str]
    """For the name of each shim, what the link `build` gives."""
