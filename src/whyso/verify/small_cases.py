"""Makes a case small and round, as far as it still shows what it was found for."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from whyso.language.types import Quantity, Type, Value
from whyso.language.values import Instance
from whyso.verify.case_space import Case, CaseSpace

Judge = Callable[[Sequence[Case]], Iterable[bool]]
"""Says of each case whether it still shows the finding."""


def simplified(space: CaseSpace, case: Case, judge: Judge) -> Case:
    small = _rounded(space, _shrunk(space, case, judge), case, judge)
    renamed = _renamed(space, small)
    return renamed if all(judge([renamed])) else small


def _shrunk(space: CaseSpace, case: Case, judge: Judge) -> Case:
    """Lists lose members first, since that frees whatever is said of those members."""
    members = [i for i in reversed(case) if i.name in space.lists and case[i]]
    case = _pruned(case, members, lambda kept, gone: kept | dict.fromkeys(gone, False), judge)
    entries = sorted(case, key=lambda instance: instance.name not in space.lists)[::-1]
    return _pruned(case, entries, lambda kept, gone: {i: kept[i] for i in kept.keys() - set(gone)}, judge)


def _rounded(space: CaseSpace, small: Case, whole: Case, judge: Judge) -> Case:
    """The entries that were left out must still be able to meet the requirements."""
    for instance in sorted(small, key=str):
        if options := _rounder(small[instance], space.type_of(instance)):
            tried = [case | {instance: value} for value in options for case in (small, whole | small)]
            verdicts = iter(judge(tried))
            pairs = zip(options, verdicts, verdicts, strict=False)
            small = small | {instance: next((v for v, *both in pairs if all(both)), small[instance])}
    return small


def _rounder(value: Value, declared: Type) -> list[Value]:
    """Values near this one that are easier to read, the easiest first."""
    near = declared.rounded(value) if isinstance(declared, Quantity) else []
    found = list(dict.fromkeys(filter(declared.admits, near)))
    return found[: found.index(value)] if value in found else found


def _renamed(space: CaseSpace, case: Case) -> Case:
    """Rename the invented individuals in the case to the first ones: a, b and so on."""
    named = {a for i, value in case.items() if value or i.name not in space.lists for a in i.arguments}
    order = sorted(space.strangers, key=lambda stranger: stranger not in named)
    new: dict[Value, Value] = dict(zip(order, space.strangers, strict=True))
    return {
        Instance(i.name, tuple(new.get(a, a) for a in i.arguments)): new.get(value, value)
        for i, value in case.items()
    }


def _pruned(
    case: Case, entries: list[Instance], without: Callable[[Case, Sequence[Instance]], Case], judge: Judge
) -> Case:
    """Removes each entry in turn if the case still shows the finding. One batch tries many removals."""
    while entries:
        tried = [without(case, entries[: count + 1]) for count in range(min(len(entries), 64))]
        spared = next((count for count, shown in enumerate(judge(tried)) if not shown), None)
        case = tried[-1] if spared is None else tried[spared - 1] if spared else case
        entries = entries[len(tried) if spared is None else spared + 1 :]
    return case
