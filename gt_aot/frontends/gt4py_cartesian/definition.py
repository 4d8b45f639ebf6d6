"""A GTScript function with all that its decorator gives it, as it was when it was decorated."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import FunctionType
from typing import Any

from gt4py.cartesian.frontend import gtscript_frontend

from gt_aot.runtime.python import gtscript_source
from gt_aot.runtime.python.gtscript_externals import serves
from gt_aot.runtime.python.gtscript_source import (
    MISSING,
    Survey,
    default_precision,
    namespaces,
    spell,
    with_present_constants,
)


@dataclass(frozen=True, eq=False)
class Definition:
    function: FunctionType
    externals: Mapping[str, Any] = field(default_factory=dict)
    dtypes: Mapping[Any, Any] = field(default_factory=dict)
    backend: str | None = None
    precision: tuple[int, int] = field(default_factory=default_precision)
    """Of integer literals and of real ones."""
    sets_precision: bool = False
    """Its decorator does, and not GT4Py's environment."""
    layout: tuple[str, ...] | None = None
    """That of the backend that a recorded run gave it."""
    variant_of: str | None = None
    """The name of the stencil that `variants` gave these externals."""

    @classmethod
    def of(
        cls, function: FunctionType, externals: Mapping[str, Any] | None = None, **more: Any
    ) -> Definition:
        """GT4Py reads constants at once, and we much later. The model may change them meanwhile."""
        return cls(with_present_constants(function), externals or {}, **more).with_externals({})

    def with_externals(self, changes: Mapping[str, Any], **more: Any) -> Definition:
        """A key may name an attribute, as `config.order` does."""
        chains = (tuple(name.split(".")) for name in self.survey.externals if "." in name)
        values = {chain: gtscript_source.follow(self.externals, chain) for chain in chains}
        values.update({tuple(name.split(".")): value for name, value in changes.items()})
        return replace(self, externals={**self.externals, **namespaces(values)}, **more)

    @cached_property
    def survey(self) -> Survey:
        return gtscript_source.survey(self.function, self.externals, self.dtypes, self.precision)

    def serves(self, other: Definition) -> bool:
        """Whether a build of this can stand in for one of the other."""
        own, its = self.survey, other.survey
        is_alike = (own.digest, own.dtypes, self.precision) == (
            its.digest,
            its.dtypes,
            other.precision,
        )
        return is_alike and serves(own.externals, its.externals, own.varying)

    @property
    def missing_externals(self) -> list[str]:
        return [name for name, value in self.survey.externals.items() if value == MISSING]

    @cached_property
    def lines(self) -> range:
        """Of its file, from the `def` on. GT4Py counts lines from there."""
        text, first = inspect.getsourcelines(self.function)
        start = next(n for n, line in enumerate(text) if line.lstrip().startswith("def "))
        return range(first + start, first + len(text))

    @cached_property
    def text(self) -> list[str]:
        """That of its `lines`."""
        return inspect.getsourcelines(self.function)[0][-len(self.lines) :]

    def parts(self) -> tuple[object, ...]:
        enums = getattr(gtscript_frontend, "_ENUM_REGISTER", {})
        return (
            (self.function.__module__, self.function.__qualname__, self.variant_of),
            (self.survey.digest, self.survey.externals),
            (self.survey.dtypes, self.backend, self.layout, self.precision, self.sets_precision),
            sorted((name, spell(dict(each.__members__))) for name, each in enums.items()),
        )
