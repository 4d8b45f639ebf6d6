"""The files that lead from a fault in a library back to the sources."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from gt_aot.emit.interface import result_names
from gt_aot.emit.layout import kept_source_file, source_lines_file
from gt_aot.engine.discover.found import FoundStencil
from gt_aot.manifest import BuiltStencil, Model
from gt_aot.stencil import Lowered
from gt_aot.targets.cpp.printer import source_name


def files(
    model: Model, stencils: Sequence[FoundStencil], lowered: Mapping[str, Lowered]
) -> dict[str, str]:
    """By their paths within a prefix."""
    rows = (
        row
        for each in model.stencils
        for row in _rows(each, lowered[each.signature.qualified_name])
    )
    kept = {
        kept_source_file(model.package, source_name(own.signature, kernel.target)): kernel.source
        for own in (lowered[found.name] for found in stencils if found.options.debug)
        for kernel in own.kernels
    }
    return {source_lines_file(model.package): "".join(rows), **kept}


def _rows(stencil: BuiltStencil, lowered: Lowered) -> Iterator[str]:
    """As api/source_lines.cpp reads them."""
    signature = stencil.signature
    name, file = f"{signature.module}.{signature.name}", " ".join(stencil.file.split("\t"))
    shown = dict(
        zip((x.array.name for x in signature.results), result_names(signature), strict=True)
    )
    for output, lines in (("", (1,)), *lowered.writes):
        numbers = ", ".join(str(stencil.line + line - 1) for line in lines)
        yield f"{name}\t{shown.get(output, output)}\t{numbers}\t{file}\n"
