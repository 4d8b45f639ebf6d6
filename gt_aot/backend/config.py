"""What an installer passes with `-C`."""

from __future__ import annotations

from collections.abc import Mapping

from gt_aot import forms, settings
from gt_aot.errors import BuildError
from gt_aot.forms import Misfit

ConfigSettings = Mapping[str, str | list[str]]


def split(given: ConfigSettings | None) -> tuple[dict[str, str | list[str]], dict[str, str]]:
    """Those of the other backend, and each `gt-aot.KEY` as the variable that stands for it."""
    theirs, variables = {}, {}
    for name, value in (given or {}).items():
        owner, _, key = name.partition(".")
        if forms.identifier(owner) == "gt_aot":
            text = value if isinstance(value, str) else ",".join(value)
            _check(name, forms.identifier(key), text)
            variables[settings.variable_for(forms.identifier(key))] = text
        else:
            theirs[name] = value
    return theirs, variables


def _check(name: str, key: str, text: str) -> None:
    known = [x for x, form in settings.FORMS.items() if form.from_text and x != "build_backend"]
    form = settings.FORMS.get(key)
    if not (key in known and form and form.from_text):
        cure = forms.suggestion(name, [f"gt-aot.{each.replace('_', '-')}" for each in known])
        raise BuildError(f"-C {name} is no setting that the command line can give.{cure}")
    try:
        form.read(form.from_text(text))
    except Misfit as misfit:
        raise BuildError(f"-C {name}: {misfit}") from None
