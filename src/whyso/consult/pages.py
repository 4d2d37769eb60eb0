"""Keeps the questions of one `page` together, and those about one individual."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property

from whyso.consult.chooser import QuestionChooser
from whyso.consult.entries import folded, words_in
from whyso.consult.questions import Question
from whyso.language.model import Attribute
from whyso.language.types import Value
from whyso.language.values import Instance


class Pages:
    """The pages of one step of a consultation."""

    def __init__(
        self,
        attributes: Mapping[str, Attribute],
        chooser: QuestionChooser,
        describe: Callable[[Instance], Question],
        answered: Sequence[Instance],
        given: Mapping[str, object],
    ) -> None:
        self._attributes = attributes
        self._chooser = chooser
        self._describe = describe
        self._answered = answered
        self._given = given
        self._is_ready = cache(self._can_be_asked)

    def of(self, instance: Instance) -> list[Instance]:
        """The instance with the others of its page: all with an answer, or all without."""
        is_answered = instance in self._answered
        shared = self._beside(instance, self._answered if is_answered else self._useful)
        fits = (lambda each: self._describe(each).applies) if is_answered else self._is_ready
        return self._in_order([instance, *(each for each in shared if each != instance and fits(each))])

    def instead_of(self, best: Instance) -> Instance:
        """What to ask in place of the best question, so as to finish a page, and one individual, first."""
        last = self._answered[-1] if self._answered else best
        paged = [each for each in (last, best) if self._key(each)[0]]
        if not paged:
            return best
        unfinished: Iterable[Instance] = self._in_order(self._beside(last, self._useful))
        if any(each.arguments for each in paged) and (own := self._of_first_individual()):
            best = best if best in own else own[0]
            unfinished = (each for each in unfinished if each in own or not each.arguments)
        return next(filter(self._is_ready, unfinished), best)

    def _of_first_individual(self) -> list[Instance]:
        """What can be asked about the first who has any, in the order in which the case names them."""
        named = dict.fromkeys(map(folded, words_in(list(self._given.values()))))
        ranks = {word: rank for rank, word in enumerate(named)}
        personal = self._in_order(each for each in self._useful if each.arguments and self._key(each)[0])
        ranked = sorted(personal, key=lambda each: ranks.get(folded(each.arguments[0]), len(ranks)))
        first = next(filter(self._is_ready, ranked), None)
        return [e for e in personal if first and e.arguments[0] == first.arguments[0] and self._is_ready(e)]

    @cached_property
    def _useful(self) -> list[Instance]:
        return self._chooser.useful()

    def _beside(self, instance: Instance, others: Iterable[Instance]) -> list[Instance]:
        """Those that are on its page."""
        key = self._key(instance)
        return [each for each in others if self._key(each) == key] if key[0] else []

    def _can_be_asked(self, instance: Instance) -> bool:
        question = self._describe(instance)
        return bool(question.applies) and not question.prerequisites

    def _key(self, instance: Instance) -> tuple[str, tuple[Value, ...]]:
        asking = self._attributes[instance.name].asking
        return asking.page if asking else "", instance.arguments

    def _in_order(self, instances: Iterable[Instance]) -> list[Instance]:
        places = {name: place for place, name in enumerate(self._attributes)}
        return sorted(instances, key=lambda instance: places[instance.name])
