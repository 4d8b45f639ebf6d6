"""Merges what a run has traced of each step into that step's file."""

from __future__ import annotations

import contextlib
import logging
from collections.abc import Sequence
from pathlib import Path

from gt_aot.engine.recording.record import Fact
from gt_aot.errors import BuildError
from gt_aot.frontends.steps import trace
from gt_aot.step import MOST_VARIANTS, StepSettings

log = logging.getLogger(__name__)


def refuse_untraceable(facts: Sequence[Fact]) -> None:
    for fact in (each for each in facts if "step" in each and "error" in each):
        raise BuildError(f"the step {fact['step']} cannot be traced: {fact['error']}")


def merged_text(
    name: str, settings: StepSettings, file: Path, all_facts: Sequence[Fact]
) -> str | None:
    """None where the run has not called it. Earlier variants stay while the sources do."""
    facts = [each for each in all_facts if each.get("step") == name]
    traced = [each for each in facts if "body" in each]
    for cause in dict.fromkeys(each["preparatory"] for each in facts if "preparatory" in each):
        if not traced:
            raise BuildError(f"the step {name} cannot be traced: {cause}")
        log.warning("some calls of the step %s will run as written: %s", name, cause)
    if not traced:
        log.warning(
            "the run made no call of %s that returned, so the step %s is not traced. Its module"
            " must be imported, and not run as the script.",
            settings.function,
            name,
        )
        return None
    by_place = {x.partition(": ")[0]: x for each in traced for x in each["warnings"]}
    for cause in by_place.values():
        log.warning("the step %s assumes that it never comes to %s", name, cause)
    for note in dict.fromkeys(x for each in traced for x in each["notes"]):
        log.warning("the step %s: %s.", name, note)

    sources = {key: x for each in traced for key, x in each["sources"].items()}
    declarations = {x for each in traced for x in each["declarations"]}
    variants = {each["body"] for each in traced}
    with contextlib.suppress(BuildError):
        earlier = trace.read(file)
        if earlier.settings == settings and earlier.sources.items() <= sources.items():
            declarations.update(earlier.declaration_lines)
            variants.update(earlier.variant_texts)
    if len(variants) > MOST_VARIANTS:
        raise BuildError(
            f"the step {name} was seen with more than {MOST_VARIANTS} sets of assumptions, such as"
            f" counts of a loop. Make a smaller part the step, or delete {file} and record less."
        )
    return trace.as_text(settings, sources, declarations, variants)
