"""How far some runs got into a hook, and what kept them from the lines that speak."""

from __future__ import annotations

import re
from bisect import bisect_left, insort
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from canary.core.trees import ancestors, text_of, tree_of
from canary.scripts.speaking import gate_of, speaking_in
from canary.scripts.statements import stands_alone, statement_of
from canary.watching.notes import Code, Place, Watched

if TYPE_CHECKING:
    from tree_sitter import Node

FAR = 2


def _registers(statement: Node, line: Node) -> bool:
    return statement.type in ("expression_statement", "call_expression") and statement in ancestors(
        line
    )


class Gate(NamedTuple):
    """A condition in front of a line that speaks, which no run got past."""

    file: str
    condition: Node
    line: Node

    def holds(self, place: Place) -> bool:
        first, last = self.condition.start_point[0], self.condition.end_point[0]
        return place.file == self.file and first < place.line <= last + 1

    @property
    def names(self) -> frozenset[str]:
        opening = text_of(self.condition).partition("\n")[0]
        return frozenset(re.findall(r"[A-Za-z_]\w*", opening)) - {"if", "not", "else"}

    @property
    def is_a_branch(self) -> bool:
        """Whether the arm behind it does more than leave."""
        above = self.condition.parent
        return bool(above and above.end_point[0] - self.condition.end_point[0] > 2)

    def is_fed_by(self, place: Place, code: Code) -> bool:
        """Whether that line gives a value to a name in the condition."""
        return place.file == self.file and place.line in _lines_that_set(self.names, code.text)


@dataclass
class Coverage:
    code: dict[str, Code] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._points: dict[str, list[tuple[int, int]]] = defaultdict(list)
        self._gates: list[Gate] | None = None
        self._distances: dict[Place, int] | None = None

    def add(self, watched: Watched) -> bool:
        """Whether the run reached a statement that no other had."""
        self.code |= watched.code
        is_new = False
        for (file, line), column in watched.reached:
            point, points = (line - 1, column), self._points[file]
            if points[(at := bisect_left(points, point)) : at + 1] != [point]:
                insort(points, point)
                is_new, self._gates, self._distances = True, None, None
        return is_new

    @property
    def speaking(self) -> dict[str, list[Node]]:
        return _speaking(
            tuple((file, each._replace(started_at=None)) for file, each in self.code.items())
        )

    @property
    def gates(self) -> list[Gate]:
        """A line in a function that nothing calls has none."""
        if self._gates is None:
            self._gates = [
                Gate(file, condition, node)
                for file, nodes in self.speaking.items()
                for node in nodes
                if not self.has_run(file, node)
                if (condition := gate_of(node, partial(self._is_reached, file)))
                # In a module, such a statement only registers the handler of another event.
                if not (self.code[file].is_module and _registers(condition, node))
            ]
        return self._gates

    def distance(self, place: Place) -> int:
        """0 in a gate's condition, 1 on a line that feeds one, and otherwise FAR."""
        if self._distances is None:
            self._distances = {}
            for file, condition, _ in (gates := self.gates):
                lines = range(condition.start_point[0] + 1, condition.end_point[0] + 2)
                self._distances |= {Place(file, line): 0 for line in lines}
            for gate in gates:
                for line in _lines_that_set(gate.names, self.code[gate.file].text):
                    self._distances.setdefault(Place(gate.file, line), 1)
        return self._distances.get(place, FAR)

    def has_run(self, file: str, node: Node) -> bool:
        """A shell notes each command, and the others each statement."""
        if self.code[file].grammar != "bash":
            inside = takewhile(statement_of(node).parent.__ne__, (node, *ancestors(node)))
            node = next(filter(stands_alone, inside), statement_of(node))
        while node.type == "string" and node.parent:
            node = node.parent
        return self._is_reached(file, node)

    def _is_reached(self, file: str, node: Node) -> bool:
        points = self._points[file]
        at = bisect_left(points, tuple(node.start_point))
        return at < len(points) and points[at] < tuple(node.end_point)


@lru_cache(maxsize=1000)
def _lines_that_set(names: frozenset[str], source: str) -> set[int]:
    sets = re.compile(rf"""\b({"|".join(names)})( ?=[^=]|["']?: .*(env|get))""")
    return {n for n, line in enumerate(source.split("\n"), 1) if names and sets.search(line)}


@lru_cache(maxsize=64)
def _speaking(code: tuple[tuple[str, Code], ...]) -> dict[str, list[Node]]:
    trees = {file: tree_of(each.text, each.grammar, file) for file, each in code}
    return speaking_in(trees, {file for file, each in code if each.is_module})
