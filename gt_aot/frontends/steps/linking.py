"""Binds a trace to the built stencils, and numbers its registers, buffers and instructions."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from gt_aot.frontends.steps import naming
from gt_aot.frontends.steps.assignments import NOTHING, Assignments
from gt_aot.frontends.steps.code import Node, Operand, Register, origins_of
from gt_aot.frontends.steps.stencil_calls import Catalogue
from gt_aot.frontends.steps.trace import Input, Trace, damaged
from gt_aot.frontends.steps.translation import Translation
from gt_aot.signature import DTYPES, MAX_RANK, Array, Signature
from gt_aot.step import Declared, Instruction, Path, Step

_MOST_KEYWORDS = 200
"""A Fortran statement has at most 255 lines. Further inputs are set by name."""


def link(name: str, trace: Trace, shims: Mapping[str, Signature]) -> Step:
    """`shims` has each built stencil by the name of its shim, as `module:name`."""
    try:
        return _Linker(trace, Translation(trace, Catalogue(shims))).step(name)
    except (ValueError, TypeError, LookupError) as error:
        raise damaged(trace.file, f"{error!r}") from error


def _walk(nodes: list[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        for side in node.sides:
            yield from _walk(side)


class _Linker:
    def __init__(self, trace: Trace, translation: Translation) -> None:
        self._trace, self._translation, self._code = trace, translation, translation.code
        self._variants = [translation.variant(each) for each in trace.variants]
        everything = [node for each in self._variants for node in _walk(each)]
        self._assignments = Assignments(trace.inputs, everything)
        for nodes in (*self._variants, *(side for node in everything for side in node.sides)):
            nodes[:] = [
                each
                for node in nodes
                for each in (self._assignments.stores(node) if node.code == "store" else [node])
            ]
        self._nodes = [node for each in self._variants for node in _walk(each)]
        self._numbers: dict[Any, int] = {x: n for n, x in enumerate(trace.inputs.all)}
        self._constants: list[Any] = []

    def step(self, name: str) -> Step:
        defaults = {path: self._number(value) for path, value in self._defaults().items()}
        for node in self._nodes:
            for each in (x for x in node.operands if not isinstance(x, Register)):
                self._number(each)
        buffer_count = max(map(self._assign_buffers, self._variants))
        instructions: list[Instruction] = []
        starts = []
        for nodes in self._variants:
            starts.append(len(instructions))
            self._flatten(nodes, instructions)
        signatures = tuple(self._code.stencils)
        digest = hashlib.sha256(repr((self._trace.checksum, signatures)).encode()).hexdigest()
        paths = dict(zip(self._trace.inputs.all, self._paths(defaults), strict=True))
        (parameters,) = self._trace.declared("parameters")
        keywords = [each for each, path in paths.items() if path.is_keyword]
        keywords.sort(key=lambda each: (parameters.index(each.root), each.text))
        return Step(
            name=name,
            settings=self._trace.settings,
            digest=digest[:32],
            sources=tuple(self._trace.sources.items()),
            paths=tuple(paths.values()),
            keywords=tuple(map(paths.__getitem__, keywords)),
            constants=tuple(... if x is NOTHING else x for x in self._constants),  # type: ignore[misc]
            register_count=len(self._numbers),
            buffer_count=buffer_count,
            variants=tuple(starts),
            instructions=tuple(instructions),
            stencils=signatures,
            callbacks=tuple(self._translation.callbacks),
            events=tuple(
                {key: self._numbers[x] if isinstance(x, Input) else x for key, x in each.items()}
                for each in self._translation.events
            ),
            families=self._code.families,
        )

    def _number(self, operand: Operand) -> int:
        if isinstance(operand, Input | Register):
            return self._numbers.setdefault(operand, len(self._numbers))
        if isinstance(operand, tuple | list | dict | complex):
            raise TypeError(f"a {type(operand).__name__} stands for a number or an array")
        if repr(operand) not in self._numbers:
            self._constants.append(operand)
        return self._numbers.setdefault(repr(operand), len(self._numbers))

    def _flatten(self, nodes: list[Node], into: list[Instruction]) -> None:
        for node in nodes:
            operands, at = tuple(map(self._number, node.operands)), len(into)
            target = self._number(node.target) if node.target else -1
            into.append(
                Instruction(
                    node.code, target, operands, node.text, node.detail, node.more, node.spelling
                )
            )
            if node.sides:
                self._flatten(node.sides[0], into)
                middle = len(into)
                self._flatten(node.sides[1], into)
                into[at] = replace(into[at], detail=middle, more=len(into))

    def _assign_buffers(self, variant: list[Node]) -> int:
        """A temporary takes the buffer of one that is no longer used. Gives how many there are."""
        nodes = list(_walk(variant))
        last_uses = {
            x: at for at, node in enumerate(nodes) for y in node.operands for x in origins_of(y)
        }
        for node in (
            each for each in nodes if each.code == "callback"
        ):  # it may keep its arguments
            last_uses.update({x: len(nodes) for y in node.operands for x in origins_of(y)})
        free_after: list[int] = []
        for at, node in enumerate(nodes):
            if node.target and node.code.startswith("allocate"):
                free = (number for number, last in enumerate(free_after) if last < at)
                node.detail = next(free, len(free_after))
                free_after[node.detail : node.detail + 1] = [last_uses.get(node.target, at)]
            elif node.code == "stencil":
                node.more = len(free_after)
                free_after += [len(nodes)] * len(list(self._code.stencils)[node.detail].results)
        return len(free_after)

    def _defaults(self) -> dict[Input, Any]:
        """A host with no state file is taken to have the structure of the recorded model."""
        assumed = defaultdict[Input, dict[str, Any]](dict)
        for node in (each for each in self._nodes if each.code == "assume"):
            path, value = node.operands
            is_key = isinstance(path, Input) and any(x.link == "keys" for x in path.lineage)
            if isinstance(path, Input) and (is_key or not naming.is_data(path)):
                assumed[path][repr(value)] = value
        agreed = {path: [*values.values()] for path, values in assumed.items()}
        return {
            **{path: values[0] for path, values in agreed.items() if len(values) == 1},
            **dict(self._trace.declared("default")),
        }

    def _operands(self) -> tuple[set[Input], set[Input]]:
        """All, and those whose values matter after a callback."""
        every: set[Input] = set()
        later: set[Input] = set()
        for variant in self._variants:
            has_called = False
            for node in _walk(variant):
                own = [x for x in node.operands[node.code == "store" :] if isinstance(x, Input)]
                every.update(own)
                later.update(link for each in own if has_called for link in each.lineage)
                has_called |= node.code == "callback"
        return every, later

    def _paths(self, defaults: Mapping[Input, int]) -> Iterator[Path]:
        trace, assignments = self._trace, self._assignments
        properties = dict(trace.declared("named"))
        operands, read_later = self._operands()
        operands |= {each for each, *_ in trace.declared("takes")}  # a parameter may be unused
        opaque = {each for (each,) in trace.declared("opaque")}
        assigned = set(map(assignments.class_of, assignments.places))
        classes = {assignments.class_of(x) for x in operands | assignments.places}
        data = [
            each
            for each in trace.inputs.all
            if naming.is_data(each) and each not in opaque and assignments.class_of(each) in classes
        ]
        declared = self._declared(data)
        keywords = self._keywords([each for each in data if each in declared and each in operands])
        short_names = self._short_names(keywords, data, properties)
        link_numbers: dict[tuple[str, str], int] = {}
        is_of_dace = all(each.convention == "dace" for each in self._code.stencils)
        passed_as = defaultdict[Input, list[Array]](list)
        for path, parameters in self._code.parameters.items():
            passed_as[assignments.class_of(path)] += [
                x for _, x in parameters if isinstance(x, Array)
            ]
        for path in trace.inputs.all:
            key_path = next((x for x in path.key if isinstance(x, Input)), None)
            spelling = (path.link, key_path.text if key_path else repr(path.key))
            kinds = {each.kind for each in passed_as[assignments.class_of(path)]}
            yield Path(
                name=naming.full_name(path, properties),
                parent=self._numbers[path.parent] if path.parent else -1,
                link=path.link,
                key=() if key_path else path.key,
                key_path=self._numbers[key_path] if key_path else -1,
                link_number=link_numbers.setdefault(spelling, len(link_numbers)),
                alias_class=self._numbers[assignments.class_of(path)],
                is_operand=path in operands,
                is_assigned=assignments.class_of(path) in assigned,
                is_read_after_callback=path in read_later,
                is_opaque=path in opaque or (bool(path.children) and path not in operands),
                default=defaults.get(path, -1),
                short_name=short_names.get(path, ""),
                declared=declared.get(path),
                is_keyword=path in keywords,
                is_written=path in self._code.written,
                is_table="table" in kinds,
                is_reversed="array" in kinds or (is_of_dace and not kinds),
            )

    def _declared(self, data: list[Input]) -> dict[Input, Declared]:
        """What the recorded call does not tell, the stencils may. Of two types the wider counts."""
        found = {
            path: Declared(x.dtype, len(x.dimensions) if isinstance(x, Array) else None)
            for path in data
            for _, x in self._code.parameters.get(path, ())[:1]
        }
        for path, *said in sorted(self._trace.declared("takes"), key=lambda x: "float" in x[1]):
            kind = Declared(*said)
            if kind.dtype not in (*DTYPES, "int", "float") or (kind.rank or 0) > MAX_RANK:
                continue
            is_whole = kind.dtype in ("int", "bool") and path in found
            if not (is_whole and found[path].dtype.startswith("float")):
                found[path] = kind
        return found

    def _keywords(self, typed: list[Input]) -> list[Input]:
        """What comes from the arguments, other than the instance, and stays where it is."""
        instances = {each for (each,) in self._trace.declared("instance")}
        (parameters,) = self._trace.declared("parameters")
        given = [
            path
            for path in typed
            if path.root in parameters
            and path.root not in instances
            and all(map(naming.is_data, path.lineage))
            and self._assignments.places.isdisjoint(path.lineage)
        ]
        return sorted(given, key=lambda each: len(each.lineage))[:_MOST_KEYWORDS]

    def _short_names(
        self, keywords: list[Input], data: list[Input], properties: Mapping[Input, str]
    ) -> dict[Input, str]:
        firsts: dict[Input, Any] = {twin: first for first, twin in self._trace.declared("twins")}
        groups = defaultdict(list)
        for path in (each for each in data if each not in keywords):
            is_table = any(
                getattr(x, "kind", "") == "table" for _, x in self._code.parameters[path]
            )
            is_fixed = self._assignments.places.isdisjoint(path.lineage)
            shared = path.key if is_table else firsts.get(path, path)
            groups[shared if is_fixed else path].append(path)
        taken: set[str] = set()
        names = naming.short_names([[each] for each in keywords], properties, taken)
        return {**names, **naming.short_names(list(groups.values()), properties, taken)}
