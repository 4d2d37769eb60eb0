"""DMN models as statements of the core. A decision that cannot be translated is refused only when needed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

from whyso.formats.dmn import feel
from whyso.formats.dmn.boxes import box_in, converted, label
from whyso.formats.dmn.documents import Document, name_of
from whyso.formats.dmn.feel import Operand, Scope, syntax
from whyso.formats.dmn.feel.paths import path
from whyso.formats.dmn.feel.translator import MOST_STEPS
from whyso.formats.dmn.hit_policies import translated
from whyso.formats.dmn.imports import Imports
from whyso.formats.dmn.inputs import Inputs
from whyso.formats.dmn.models import LazyScope, Model, Node, is_asked, logic_of
from whyso.formats.dmn.refusals import Part, checked_parts, refusal
from whyso.formats.dmn.renaming import renamed_table
from whyso.formats.dmn.tables import SINGLE_HIT, as_sentence
from whyso.formats.elements import Element
from whyso.formats.model_files import ModelFiles
from whyso.language.draft import DecisionModel, Declaration, Draft, Statement, Title
from whyso.language.errors import ModelError
from whyso.language.expressions import Atom
from whyso.language.graphs import components, reachable
from whyso.language.limits import Limits
from whyso.language.model import Goal, GraphElement
from whyso.language.types import ANY

Lookup = Callable[[Node], Operand]


def translate(draft: Draft, is_top: bool, files: ModelFiles, limits: Limits) -> None:
    """Replace each DMN model in the draft. `is_top` says that there is one, which was not used by a file."""
    imports = Imports(files, limits)
    used = [imports.add(each.document) for each in draft.statements if isinstance(each, DecisionModel)]
    translation = Translation(imports, list(dict.fromkeys(used)))
    parts = checked_parts(translation.inputs.part, translation.parts, limits)
    statements: list[Statement] = [statement for part in parts for statement in part.statements]
    if is_top:
        statements += translation.heading({part.name for part in parts if part.is_refused})
        draft.translated = tuple(statements)
    draft.requirements_graph = translation.graph()
    draft.statements = [*statements, *(s for s in draft.statements if not isinstance(s, DecisionModel))]
    draft.quoted += [text for part in parts for text in part.texts]


class Translation:
    def __init__(self, imports: Imports, used: Sequence[Document]) -> None:
        self._taken: set[str] = set()
        self._counts: Counter[str] = Counter()
        self._translators: list[feel.Translator] = []
        self._models: dict[Document, Model] = {}
        for document, found in imports.found.items():
            own = {
                e: each if isinstance(each, ModelError) else self._models[each] for e, each in found.items()
            }
            self._models[document] = Model(document, own, lambda: self._translators[-1])
        self._used = [self._models[document] for document in used]
        sizes = (len(document.root.span.source.text) for document in imports.found)
        self._steps_left = MOST_STEPS + sum(sizes)
        self.inputs = Inputs(self._fresh)
        self.parts: list[Part] = []
        self._names = self._named_nodes()
        self._operands: dict[Node, Operand | ModelError] = {}
        self._variables: dict[Node, list[str]] = {}
        for group in components(self._names, self._requirements):
            is_circular = len(group) > 1 or group[0] in self._requirements(group[0])
            for node in group:
                if is_asked(node[1]):
                    self._input(node)
                elif node[1].tag == "decision":
                    self._decision(node, is_circular)

    def heading(self, refused: set[str]) -> Iterator[Statement]:
        """The title, and as goals the decisions that no other needs. Refused ones count only if all are."""
        (model,) = self._used
        root = model.document.root
        yield Title(" ".join(root.attributes.get("name", "").split()), root.span)
        own = [node for node in self._names if node[0] is model and not is_asked(node[1])]
        needed = {other for node in own for other in self._requirements(node)}
        tops = [node for node in own if node not in needed]
        for node in [each for each in tops if self._names[each] not in refused] or tops:
            yield Goal(name := self._names[node], Atom(name, (), label(node[1], name)))

    def graph(self) -> list[GraphElement]:
        nodes = reachable(self._names, self._requirements)
        places: dict[Node | str, int] = {node: place for place, node in enumerate(nodes)}
        variables = list(dict.fromkeys(name for names in self._variables.values() for name in names))
        places |= {name: place for place, name in enumerate(variables, len(nodes))}
        return [
            GraphElement(
                self._names.get(node) or name_of(node[1]),
                logic_of(node[1]),
                node not in self._names,
                tuple(
                    {places[each]: 0 for each in (*self._requirements(node), *self._variables.get(node, ()))}
                ),
            )
            for node in nodes
        ] + [GraphElement(name, "", False, ()) for name in variables]

    def _fresh(self, hint: str) -> str:
        """Names that differ only in letter case are told apart in the model itself, and not among helpers."""
        name = hint = hint.replace("`", "'")
        while name.casefold() in self._taken:
            self._counts[hint] += 1
            name = f"{hint} {self._counts[hint] + 1}"
        self._taken.add(name.casefold())
        return name

    def _named_nodes(self) -> dict[Node, str]:
        """An imported element is `import.name`. An input keeps its own name if no other element has it."""
        prefixes = dict.fromkeys(self._used, "")
        for model in (order := list(self._used)):
            for element, imported in model.imports.items():
                if isinstance(imported, Model) and imported not in prefixes:
                    prefixes[imported] = ".".join(filter(None, (prefixes[model], name_of(element))))
                    order.append(imported)
        nodes = [
            (model, element)
            for model in order
            for element in model.document.root.all("inputdata", "decision")
            if not model.is_decoration(element)
        ]
        uses = Counter(name_of(element) for _, element in nodes)
        names: dict[Node, str] = {}
        owners: dict[str, Node] = {}
        for node in nodes:
            model, element = node
            name = name_of(element).replace("`", "'") or element.tag
            if prefixes[model] and (element.tag == "decision" or uses[name] > 1):
                name = f"{prefixes[model]}.{name}"
            first = owners.setdefault(name, node)
            is_shared = first[0] is not model and first[1].tag == element.tag == "inputdata"
            if first is not node and not (is_shared and model in self._used):
                if first[0] is not model and model in self._used:
                    cause = f"{name} is already declared, at {first[1].span.place}"
                    raise ModelError(cause, element.span, "rename one")
                name = self._fresh(name)
            self._taken.add(name.casefold())
            names[node] = name
        return names

    def _requirements(self, node: Node) -> list[Node]:
        model, element = node
        found = []
        for reference in model.references(element):
            # A broken reference is reported by the decision that needs it.
            with suppress(ModelError):
                found.append(model.target(reference)[1])
        return [each for each in found if not each[0].is_decoration(each[1])]

    def _input(self, node: Node) -> None:
        model, element = node
        if node in self._names:
            name = self._names[node]
            note = as_sentence(" ".join(each.text for each in element.all("description")))
            try:
                self._operands[node] = self.inputs.asked(
                    name, model.type_of(element), label(element, name), help=note
                )
            except ModelError as error:
                self.inputs.asked(name, feel.ANYTHING, label(element, name))
                self._operands[node] = error

    def _decision(self, node: Node, is_circular: bool) -> None:
        model, element = node
        name = self._names[node]
        span = label(element, name)
        translator = feel.Translator(model.types, self._fresh)
        translator.owner = name
        # One allowance serves the whole model, and each decision adds to it what its own text can need.
        translator.steps_left = max(self._steps_left, 0) + element.end - element.span.start
        self._translators.append(translator)
        try:
            if is_circular:
                raise ModelError("it requires itself", element.span, "remove a requirement from the circle")
            with _within_the_stack(element):
                operand = self._result(node, self._operand, name)
                if not feel.is_value(operand):
                    self._operands[node] = operand
                    hint = "use it in another decision"
                    raise ModelError("its value is a function or a range", element.span, hint)
                if not any(isinstance(s, Declaration) and s.name == name for s in translator.statements):
                    direct = renamed_table(translator.statements, operand, Atom(name, (), span))
                    operand = direct or translator.define(name, operand, span)
            self._operands[node] = operand
            self.parts.append(Part(name, span, translator.statements, translator.texts))
        except ModelError as error:
            if node in self._operands:
                # A function may rest on attributes of its own.
                self.parts.append(Part(f"{name}: parts", span, translator.statements, translator.texts))
            self._operands.setdefault(node, feel.Computed(Atom(name, (), span), feel.ANYTHING, ANY))
            self.parts.append(refusal(name, span, ANY, error))
        finally:
            self._steps_left = self._translators.pop().steps_left

    def _result(self, node: Node, lookup: Lookup, name: str = "") -> Operand:
        """That of a decision. A table that is all of it concludes the attribute `name` itself."""
        model, element = node
        translator, title = self._translators[-1], name_of(element)
        scope, declared, box = self._scope(node, lookup), model.type_of(element), box_in(element)
        assert box
        if (
            name
            and box.tag == "decisiontable"
            and (table := model.boxes.table(box, title)).policy in SINGLE_HIT
        ):
            return translated(table, translator, scope, name, declared)
        return translator.value(converted(model.boxes.expression(box, title), declared), scope)

    def _operand(self, node: Node) -> Operand:
        element = node[1]
        if node not in self._operands and element.tag in ("businessknowledgemodel", "decisionservice"):
            self._operands[node] = self._function(node)
        if isinstance(found := self._operands.get(node), Operand):
            return found
        raise found or ModelError(f"{name_of(element)} requires itself", element.span, "remove a requirement")

    def _function(self, node: Node) -> Operand:
        model, element = node
        name, declared = name_of(element), model.type_of(element)
        if element.tag == "decisionservice":
            given = [
                model.target(each)[1] for tag in ("inputdata", "inputdecision") for each in element.all(tag)
            ]
            parameters = tuple([syntax.Parameter(name_of(e), m.type_of(e), e.span) for m, e in given])
            body = syntax.Custom(partial(self._served, node, given), label(element, name))
            result = declared.element if declared.kind is feel.Kind.FUNCTION else declared
            return feel.Closure(syntax.Function(parameters, converted(body, result), name, body.span), {})
        scope = self._scope(node, self._operand)
        scope.makers.setdefault(name, partial(self._operand, node))
        return feel.Closure(model.boxes.function(element.one("encapsulatedLogic"), name, declared), scope)

    def _served(self, service: Node, given: Sequence[Node], arguments: Scope) -> Operand:
        """The service's decisions are worked out again, from its arguments."""
        model, element = service
        known = {node: arguments[name_of(node[1])] for node in given}

        def lookup(node: Node) -> Operand:
            name = name_of(node[1])
            if is_asked(node[1]) and node not in known:
                cause = f"the decision service {name_of(element)} needs {name}"
                raise ModelError(cause, element.span, "add it to the service's inputs")
            if node[1].tag == "decision" and node not in known:
                known[node] = self._translators[-1].named(
                    self._result(node, lookup), name, label(node[1], name)
                )
            return known.get(node) or self._operand(node)

        outputs = [model.target(each)[1] for each in element.all("outputdecision")]
        results = {name_of(node[1]): lookup(node) for node in outputs}
        return (
            known[outputs[0]] if len(outputs) == 1 else feel.Record(results, label(element, name_of(element)))
        )

    def _scope(self, node: Node, lookup: Lookup) -> LazyScope:
        model, element = node
        scope, imported = LazyScope(), dict[str, LazyScope]()
        if model.is_open(element):
            scope.makers |= {name: partial(self._variable, node, name) for name in model.variables}
        for reference in model.references(element):
            prefix, required = model.target(reference)
            if required[0].is_decoration(required[1]):
                continue
            if prefix and prefix not in imported:
                imported[prefix] = LazyScope()
                scope.makers[prefix] = partial(feel.Record, imported[prefix], reference.span)
            (imported[prefix] if prefix else scope).makers |= self._aliases(
                required, lookup, model.is_open(element)
            )
        return scope

    def _aliases(self, node: Node, lookup: Lookup, is_open: bool) -> dict[str, Callable[[], Operand]]:
        """Camunda 8 knows a decision by its id, and Camunda 7 by the names of its outputs."""
        model, element = node
        names = [name_of(each) for each in (element, *element.all("variable"))]
        aliases: dict[str, Callable[[], Operand]] = {}
        if is_open and element.tag == "decision":
            names.append(element.attributes.get("id", ""))
            if len(outputs := model.output_names(element)) == 1:
                names += outputs
            else:
                aliases = {name: partial(_field, lookup, node, name) for name in outputs}
        return aliases | dict.fromkeys(names, partial(lookup, node))

    def _variable(self, user: Node, name: str) -> Operand:
        declared, heading, span = user[0].variables[name]
        if name not in self.inputs.operands and name in self._names.values():
            hint = "draw a requirement from that decision, or rename one of the two"
            raise ModelError(f"{name} is the name of a decision that this one does not require", span, hint)
        self._taken.add(name.casefold())
        self._variables.setdefault(user, []).append(name)
        return self.inputs.asked(
            name, declared, span._replace(end=span.start + len(name)), as_sentence(heading)
        )


def _field(lookup: Lookup, node: Node, name: str) -> Operand:
    return path(whole := lookup(node), name, whole.span)


@contextmanager
def _within_the_stack(element: Element) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise ModelError("it nests too deep", element.span, "split it into decisions") from None
