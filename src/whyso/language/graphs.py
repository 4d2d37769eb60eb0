"""Graph walks that need no recursion, for chains of any length."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def components(roots: Iterable[T], successors: Callable[[T], Iterable[T]]) -> Iterator[list[T]]:
    """Strongly connected components, each after all that it leads to (Tarjan, 1972)."""
    finished = 1 << 62
    low: dict[T, int] = {}
    unfinished: list[T] = []
    for root in roots:
        if root in low:
            continue
        low[root] = 0
        unfinished.append(root)
        path = [(root, 0, iter(successors(root)))]
        while path:
            node, position, onward = path[-1]
            for successor in onward:
                if successor not in low:
                    low[successor] = len(unfinished)
                    path.append((successor, len(unfinished), iter(successors(successor))))
                    unfinished.append(successor)
                    break
                if low[successor] < low[node]:
                    low[node] = low[successor]
            else:
                path.pop()
                if low[node] == position:
                    component = unfinished[position:]
                    del unfinished[position:]
                    for member in component:
                        low[member] = finished
                    yield component
                elif low[node] < low[path[-1][0]]:
                    low[path[-1][0]] = low[node]


def reachable(roots: Iterable[T], successors: Callable[[T], Iterable[T]]) -> list[T]:
    """The roots and all that they lead to, nearest first."""
    found = list(dict.fromkeys(roots))
    seen = set(found)
    for node in found:
        for successor in successors(node):
            if successor not in seen:
                seen.add(successor)
                found.append(successor)
    return found


def shortest_path(start: T, end: T, successors: Callable[[T], Iterable[T]]) -> list[T]:
    """The nodes of a shortest path of at least one step, which must exist. It may end where it starts."""
    came_from: dict[T, T] = {}
    queue = [start]
    for node in queue:
        for successor in successors(node):
            if successor not in came_from:
                came_from[successor] = node
                queue.append(successor)
        if end in came_from:
            break
    path = [end, came_from[end]]
    while path[-1] != start:
        path.append(came_from[path[-1]])
    return path[::-1]
