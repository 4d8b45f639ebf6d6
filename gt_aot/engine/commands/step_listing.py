"""A step's calls, inputs and assumptions, as `gt-aot show` prints them."""

from __future__ import annotations

from collections.abc import Iterator

from gt_aot.emit.steps import describe
from gt_aot.frontends.steps import naming
from gt_aot.step import Instruction, Path, Step

_DOINGS = {"assign": "fills or copies to", "reduce": "reduces", "store": "assigns to"}


def of(step: Step) -> str:
    listing = _Listing(step)
    ends = (*step.variants[1:], len(step.instructions))
    named = [each for each in step.paths if each.short_name]
    sections = {
        "keywords": list(map(_input, step.keywords)),
        "other inputs, from a state file or by name": [
            _input(each) for each in named if not each.is_keyword
        ],
        "callbacks": list(step.callbacks),
    }
    for number, (first, end) in enumerate(zip(step.variants, ends, strict=True), 1):
        which = f" of variant {number}" if ends[1:] else ""
        sections[f"calls{which}"] = list(listing.calls(first, end))
        sections[f"assumptions{which}"] = list(dict.fromkeys(listing.assumptions(first, end)))
    lines = [f"{step.name}  ({step.settings.function})"]
    for title, entries in sections.items():
        lines += ["", f"{title}:", *(f"  {entry}" for entry in entries)] if entries else []
    return "\n".join(lines)


def _input(path: Path) -> str:
    kind = f": {describe(path.declared)}" if path.declared else ""
    notes = {"written": path.is_written, "assigned": path.is_assigned and not path.is_keyword}
    source = f"  is {path.name}" * (path.name != path.short_name)
    return path.short_name + kind + "".join(f", {x}" for x, held in notes.items() if held) + source


class _Listing:
    def __init__(self, step: Step) -> None:
        self._step = step
        self._results = {each.target: each for each in step.instructions}

    def calls(self, at: int, end: int, indent: str = "") -> Iterator[str]:
        step = self._step
        while at < end:
            each = step.instructions[at]
            if each.code == "branch":
                then = list(self.calls(at + 1, each.detail, indent + "  "))
                otherwise = list(self.calls(each.detail, each.more, indent + "  "))
                condition = self._formula(each.operands[0])
                if then or otherwise:
                    yield f"{indent}if {condition}:" if then else f"{indent}unless {condition}:"
                yield from (*then, *[f"{indent}else:"] * bool(then and otherwise), *otherwise)
            elif each.code == "stencil":
                yield f"{indent}{step.stencils[each.detail].qualified_name}  ({each.text})"
            elif each.code == "callback":
                yield f"{indent}calls back to {step.callbacks[each.more]}"
            elif each.code in _DOINGS:
                subject = each.operands[each.code == "reduce"]
                yield f"{indent}{_DOINGS[each.code]} {self._formula(subject)}"
            at = each.more if each.code == "branch" else at + 1

    def assumptions(self, first: int, end: int) -> Iterator[str]:
        """Those on values come first, and then those on the structure of the model."""
        own = self._step.instructions[first:end]
        for each in sorted(own, key=self._is_structural):
            names = [self._formula(operand) for operand in each.operands]
            if each.code == "assume":
                yield f"{names[0]} == {names[1]}" + f"  ({each.text})" * bool(each.text)
            elif each.code == "assume_same":
                yield f"{names[0]} is {names[1]}"
            elif each.code == "assume_apart":
                yield f"these are separate objects: {', '.join(names)}"
            elif each.code in ("refuse", "fail"):
                yield f"it does not come to {each.text}"

    def _is_structural(self, each: Instruction) -> bool:
        paths = self._step.paths
        is_on_path = each.code == "assume" and each.operands[0] < len(paths)
        return is_on_path and paths[each.operands[0]].link not in naming.DATA_LINKS

    def _formula(self, register: int, depth: int = 4) -> str:
        paths, constants = self._step.paths, self._step.constants
        if register < len(paths):
            return paths[register].name
        if register < len(paths) + len(constants):
            return repr(constants[register - len(paths)])
        each = self._results.get(register)
        if each is None or not depth:
            return "…"
        operands = [self._formula(x, depth - (each.code != "truth")) for x in each.operands]
        if each.code == "index":
            return f"{operands[0]}[…]"
        return (
            operands[0]
            if each.code == "truth"
            else f"{each.code.rstrip('_')}({', '.join(operands)})"
        )
