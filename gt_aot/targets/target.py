"""What lowering needs to know of a target."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from gt_aot.ir.cost import CostModel
from gt_aot.ir.nodes import Function
from gt_aot.passes.pipeline import Pass
from gt_aot.signature import Signature
from gt_aot.stencil import TargetName


@dataclass(frozen=True)
class InPlace:
    """How a kernel serves the calls that pass one field as an output and as an input."""

    shared: frozenset[str] = frozenset()
    """The arguments whose pointers may then be equal."""
    copied: tuple[tuple[str, str], ...] = ()
    """The pairs of an output and an input for which it first copies the input."""


@dataclass(frozen=True)
class Target:
    name: TargetName
    costs: CostModel
    tuning: tuple[Pass, ...]
    """Its own optimisations, which run last. Within a point or a column they keep all in order."""
    mapping: tuple[Pass, ...]
    """The passes that decide how loops run on it. They serve code that is not optimised too."""
    print: Callable[[Function, Signature, InPlace], str]
    reordering: tuple[Pass, ...] = ()
    """Optimisations that may put a store before a load, and so run before aliases are served."""
