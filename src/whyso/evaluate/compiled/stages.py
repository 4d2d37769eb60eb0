"""A plan's steps as compiled stretches with the other steps between them, and its columns on demand."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from whyso.evaluate.compiled.stretches import UNSTATED, Stretch, operation_of
from whyso.evaluate.logic import BLANK
from whyso.ground.nodes import Fault, Input, Node, Term, Undecided
from whyso.tables.batch import Batch
from whyso.tables.columns import FAULT, Column

if TYPE_CHECKING:
    from whyso.evaluate.inference import Inference


class Stages:
    def __init__(self, steps: Sequence[Node | Inference], targets: Iterable[Term]) -> None:
        self.order: list[Stretch | Node | Inference] = []
        self.sources: dict[Node, Stretch | None] = {}
        """Where to get each column that is not kept. Inputs and faults need no stretch."""
        groups = list(self._groups(steps))
        wanted = {term for term in targets if isinstance(term, Node)}
        for group in groups:
            if isinstance(group, list):
                own = set(group)
                wanted.update(
                    c for node in group for c in node.children if isinstance(c, Node) and c not in own
                )
            else:
                wanted.update(group.below if isinstance(group, Node) else group.needs)
        for group in groups:
            if isinstance(group, list):
                self.order.append(stretch := Stretch(group, wanted))
                self.sources.update(dict.fromkeys(group, stretch))
            else:
                self.order.append(group)

    def _groups(self, steps: Sequence[Node | Inference]) -> Iterator[list[Node] | Node | Inference]:
        """Each node is evaluated as early as it can be, so that the stretches are few and long.

        Those of even depth are compiled, and those of odd depth are not.
        """
        layers: list[list[Node]] = []
        depths: dict[Term, int] = {}
        # `Evaluation` keeps track of what rests on an `Undecided`, so it is left all of those.
        ungrounded: set[Node] = set()
        for step in (*steps, None):
            if not isinstance(step, Node):
                for depth, layer in enumerate(layers):
                    yield from layer if depth % 2 or not layer else [layer]
                yield from [step] if step else []
                layers, depths = [], {}
                continue
            if type(step) is Undecided or (ungrounded and not ungrounded.isdisjoint(step.children)):
                ungrounded.add(step)
            elif isinstance(step, Input | Fault):
                self.sources[step] = None
                continue
            depth = max([depths.get(child, 0) for child in step.children], default=0)
            depth += depth % 2 != (step in ungrounded or not operation_of(step))
            layers += [[] for _ in range(depth + 1 - len(layers))]
            layers[depth].append(step)
            depths[step] = depth


class Columns(dict[Node, Column]):
    """The columns of a run. Asked for one that did not leave the kernel, it runs that stretch again."""

    __slots__ = ("batch", "sources")
    batch: Batch
    sources: dict[Node, Stretch | None]

    def __missing__(self, node: Node) -> Column:
        if stretch := self.sources[node]:
            stretch.run(self.batch, self, everything=True)
            return self[node]
        return self.batch.columns.get(node.instance, UNSTATED) if type(node) is Input else BLANK[FAULT]

    def __contains__(self, node: object) -> bool:
        return node in self.sources or super().__contains__(node)

    def get(self, node: Node, default: Any = None) -> Any:
        return self[node] if node in self.sources else super().get(node, default)

    def _complete(self) -> dict[Node, Column]:
        return {node: self[node] for node in [*self.sources, *super().keys()]}

    def __iter__(self) -> Iterator[Node]:
        return iter(self._complete())

    def keys(self) -> Any:
        return self._complete().keys()

    def values(self) -> Any:
        return self._complete().values()

    def items(self) -> Any:
        return self._complete().items()
