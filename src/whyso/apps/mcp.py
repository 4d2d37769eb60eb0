"""A knowledge base as tools of the Model Context Protocol. Each call brings its whole case."""

import re
import sys
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from functools import wraps
from importlib.metadata import version
from typing import Annotated, Any

import anyio
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.stdio import stdio_server
from mcp.types import CallToolResult, TextContent, Tool, ToolAnnotations
from pydantic import BaseModel, Field

import whyso
from whyso.apps import results
from whyso.language.types import Ratio
from whyso.tables import json_text

INSTRUCTIONS = """These tools decide by written rules. Do not work out or estimate an outcome yourself.
Call describe to learn the inputs. Put what the user has told you in `given`, call next_question, ask the \
user that question, and repeat with the whole case until there is none. Leave out what you have not been \
told, and give null for what the user does not know. Have the user confirm the facts, then report the \
answers exactly, with the reasons from explain."""
TEXT_OR_NUMBER = re.compile(r'"(?:[^"\\]|\\.)*+"?|(?P<number>-?[0-9]++(?:\.[0-9]++)?(?:[eE][-+]?[0-9]++)?)')
READ_ONLY = ToolAnnotations(read_only_hint=True, idempotent_hint=True, open_world_hint=False)

Given = Annotated[dict[str, Any] | None, Field(description='The facts so far. null is "don\'t know".')]
Goals = Annotated[list[str] | None, Field(description="Attributes or conditions; the usual ones if left out")]


class Input(BaseModel, extra="allow"):
    name: str = Field(description="Its key in `given`")
    text: str = Field(description="The question to put to the user")
    kind: str
    unit: str
    expects: str
    advice: str = Field("", description="If it asks what was decided: tell the user this first")


class Description(BaseModel):
    title: str
    goals: list[str]
    inputs: list[Input]
    on_record: dict[str, Any] = Field(description="Facts that hold in every call, and cannot be changed")
    attributes: list[str] = Field(description="Every name that a goal may use")


class Answers(BaseModel):
    answers: dict[str, dict[str, Any]] = Field(
        description="For each goal its value or measure, and the inputs `missing` that may still change it"
    )
    exact: bool


class Step(Answers):
    question: Input | None = Field(description="null when nothing is left to ask")
    why: str = Field(description="Why this is asked, or why nothing is")


class Explained(Answers):
    explanations: dict[str, str]


class KnowledgeServer(MCPServer[None]):
    def __init__(self, kb: whyso.KnowledgeBase, goals: Sequence[str], supplied: Mapping[str, object]) -> None:
        super().__init__(
            "whyso",
            kb.title or None,
            instructions=INSTRUCTIONS,
            version=version("whyso"),
            log_level="WARNING",
        )
        self._kb = kb
        self._start = kb.consult(*goals, given=supplied)
        on_record = {name.casefold() for name in self._start.supplied}
        self._inputs = [q for q in self._start.inputs() if q.name.casefold() not in on_record]
        for tool in (self.describe, self.query, self.next_question, self.explain):
            self.add_tool(_reporting(tool), annotations=READ_ONLY)

    def describe(self) -> Description:
        """What these rules decide, and the inputs that they may ask for, with types and units."""
        return Description(
            title=self._kb.title,
            goals=list(self._start.goals),
            inputs=[Input(**question.to_dict()) for question in self._inputs],
            on_record=dict(self._start.supplied),
            attributes=self._kb.attribute_names,
        )

    def query(self, given: Given = None, goals: Goals = None) -> Answers:
        """Answer a case by the rules. A value of null with inputs `missing` is not decided yet."""
        return Answers(**self._consult(given, goals).answers.to_dict())

    def next_question(self, given: Given = None, goals: Goals = None) -> Step:
        """The question to ask the user next, why it matters, and the answers so far."""
        talk = self._consult(given, goals)
        question = talk.question
        return Step(
            question=Input(**question.to_dict()) if question else None,
            why=question.plain_why.to_text() if question else talk.ending,
            **talk.answers.to_dict(),
        )

    def explain(self, given: Given = None, goals: Goals = None, plain: bool = True) -> Explained:
        """The facts that decide each answer, in words for the user. With `plain` false, every rule."""
        answers = self._consult(given, goals).answers
        reasons = {goal: tree.to_text() for goal, tree in results.explanations(answers, False, plain).items()}
        return Explained(explanations=reasons, **answers.to_dict())

    async def list_tools(self) -> list[Tool]:
        """The SDK takes schemas from signatures, which cannot know the inputs of a knowledge base."""
        tools = await super().list_tools()
        inputs = {question.name: _schema(question) for question in self._inputs}
        inputs |= {name: each for q in self._inputs for name, each in q.record_schemas().items()}
        for tool in tools:
            if given := tool.input_schema["properties"].get("given"):
                typed = {"type": "object", "description": given["description"], "properties": inputs}
                properties = tool.input_schema["properties"] | {"given": typed}
                tool.input_schema = tool.input_schema | {
                    "properties": properties,
                    "additionalProperties": False,
                }
        return tools

    async def call_tool(self, name: str, arguments: dict[str, Any], *more: Any, **options: Any) -> Any:
        """The SDK drops arguments that it does not know, and a case would then be lost in silence."""
        if unknown := sorted(arguments.keys() - {"given", "goals", *["plain"] * (name == "explain")}):
            raise ToolError(
                f'there is no argument "{unknown[0]}": put facts in "given", and goals in "goals"'
            )
        return await super().call_tool(name, arguments, *more, **options)

    async def run_stdio_async(self) -> None:
        lines: Any = _lines_with_every_digit()
        async with stdio_server(lines) as (calls, replies):
            await self._lowlevel_server.run(
                calls, replies, self._lowlevel_server.create_initialization_options()
            )

    def _consult(self, given: Given, goals: Goals) -> whyso.Consultation:
        """As answers in a consultation, a call's facts can set neither a conclusion nor what is on record."""
        start = self._kb.consult(*goals, given=self._start.supplied) if goals else self._start
        return start.update(given or {})


async def _lines_with_every_digit() -> AsyncIterator[str]:
    """The SDK reads every fraction as a float, so one with more digits is handed to it as text."""

    def quoted(token: re.Match[str]) -> str:
        number = token["number"] and json_text.number_in_json(token["number"])
        return f'"{number}"' if type(number) is Ratio else token[0]

    async for line in anyio.wrap_file(sys.stdin.buffer):
        yield TEXT_OR_NUMBER.sub(quoted, line.decode(errors="replace"))


def _reporting(tool: Callable[..., BaseModel]) -> Callable[..., CallToolResult]:
    """Only the text of a `ToolError` reaches the assistant."""

    @wraps(tool)
    def call(**arguments: Any) -> CallToolResult:
        try:
            reply = tool(**arguments).model_dump()
        except whyso.Error as error:
            raise ToolError(str(error)) from None
        # The SDK writes structured content with floats, so only the text can have every digit.
        text = json_text.dumps(reply, ensure_ascii=False, indent=2)
        return CallToolResult(content=[TextContent(type="text", text=text)], structured_content=reply)

    return call


def _schema(question: whyso.Question) -> dict[str, Any]:
    declared = question.attribute.type
    described = {"description": f"{question.text} ({question.expects})"}
    if question.is_list:
        return described | question.list_schema() | {"type": ["array", "null"]}
    if question.with_certainty:
        return described
    schema = declared.json_schema()
    if "anyOf" in schema:
        return described | {"anyOf": [*schema["anyOf"], {"type": "null"}]}
    if "enum" in schema:
        return described | {"enum": [*schema["enum"], None]}
    kinds = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
    return described | schema | {"type": [*kinds, "null"]}
