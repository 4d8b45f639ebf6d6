"""The options of one stencil's lowering, from the project's settings."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from gt_aot import frontends
from gt_aot.engine.discover.importing import Importer
from gt_aot.engine.discover.search import load_member
from gt_aot.errors import BuildError
from gt_aot.settings import Settings
from gt_aot.stencil import Options, Stencil


def options_for(stencil: Stencil, project_settings: Settings, importer: Importer) -> Options:
    """Only what can bear on this stencil, so that other settings do not lower it again."""
    settings = project_settings.for_stencil(stencil.qualified_name)
    has_fields = frontends.traits_of(stencil).takes_field_settings
    optimize: Any = settings.optimize
    tuning = settings.gt4py_options if has_fields else None
    source = importer.project.source_of(Path(stencil.file))
    return Options(
        targets=tuple(sorted(settings.targets)),
        optimize=_function(optimize, "optimize", importer) if ":" in optimize else optimize,
        math=settings.math,
        blas=settings.blas is not None,
        layout=settings.layout if has_fields else None,
        gt4py_options=_function(tuning, "gt4py-options", importer) if tuning else None,
        connectivities=settings.connectivities if has_fields else (),
        variants=dict(settings.variants).get(stencil.qualified_name, ()),
        externals=dict(settings.externals).get(stencil.qualified_name, ()),
        uses=dict(settings.uses).get(stencil.qualified_name, ()),
        debug=(str(source), stencil.line) if settings.debug else None,
    )


def _function(entry: str, key: str, importer: Importer) -> Any:
    function = load_member(entry, key, importer)
    if not callable(function):
        raise BuildError(f"`{key}` in [tool.gt-aot] names {entry}, which is not a function.")
    return function
