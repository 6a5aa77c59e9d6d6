"""One version of a source file: its code apart from comments, its functions, and the tests inside it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ast_grep_py import SgNode, SgRoot

from .languages import PYTHON, RUST, Language

Span = tuple[int, int]
Edit = tuple[int, int, str]  # a span, and what takes its place
# For a function with no name of its own: the kind of node that holds it, and the field that names it.
_HOLDERS = {
    "variable_declarator": "name",
    "assignment_expression": "left",
    "pair": "key",
    "field_definition": "property",
    "public_field_definition": "name",
}
_SCOPES = ("class_definition", "class_declaration", "impl_item", "trait_item", "mod_item")
_DOCUMENTED = {
    PYTHON.name: ("function_definition", "class_definition"),
    RUST.name: ("function_item", "struct_item", "enum_item", "trait_item", "macro_definition"),
}
_STUB = (
    r"(?s)\{?\s*(pass|\.\.\.|(return)?\s*(None|null|undefined|nil|0|[Ff]alse|\"\"|''|\[\]|\{\})?|raise NotImplemented.*"
    r"|throw new \w+\([^;]*\)|panic\([^;]*\)|(todo|unimplemented)!\(.*\))\s*;?\s*\}?"
)
_CONSTANT = r"""\{?\s*(return)?\s*(-?\d[\w.]*|[Tt]rue|"[^"]*"|'[^']*')\s*;?\s*\}?"""
_ECHO = r"""\{?\s*(return)?\s*(\w+|f?"[^"]*"|f?'[^']*'|`[^`]*`)\s*;?\s*\}?"""
_UNFINISHED = r"\b(TODO|FIXME)\b|(?i:not (yet )?implemented)"


class Function(NamedTuple):
    name: str  # with its class
    code: str
    is_stub: bool  # it is as good as empty, gives one answer to any question, or says that it is unfinished
    emptying: Sequence[Edit]
    lines: range  # from 1


class Source:
    def __init__(self, language: Language, text: str) -> None:
        self.language = language
        self.text = text
        self._root = SgRoot(text, language.name).root()

    @cached_property
    def code(self) -> tuple[str, list[str]]:
        """Equal for two versions that differ only in comments, docstrings, blank lines and inner tests."""
        strings = (node for node in self._all(self.language.strings) if "\n" in node.text())
        return self._code_in((0, len(self.text))), [
            each.text() for each in strings if not _is_in(_span(each), self._not_code)
        ]

    @cached_property
    def inner_tests(self) -> list[str]:
        examples = (
            text for span in self._docs.values() if re.search(r">>>|```", text := self.text[slice(*span)])
        )
        return [*examples, *(self.text[slice(*span)] for span in self._test_items)]

    @cached_property
    def functions(self) -> list[Function]:
        """The outermost that have a name."""
        found, end = list[Function](), 0
        for node in self._all(self.language.functions):
            span, body = _span(node), node.field("body")
            if body and span[0] >= end and not _is_in(span, self._test_items) and (name := _name(node)):
                is_stub = _is_stub(node, self._code_in(_span(body)).strip())
                lines = range(node.range().start.line + 1, node.range().end.line + 2)
                found.append(Function(name, self._code_in(span), is_stub, self._emptying(node, body), lines))
                end = span[1]
        return found

    def emptied(self, functions: Iterable[Function]) -> str:
        return _edited(self.text, [edit for function in functions for edit in function.emptying])

    def with_tests_of(self, newer: "Source") -> str:
        """This version's code, with the tests that the other has inside it."""
        edits = [(*span, "") for span in self._test_items]
        for name, theirs in newer._docs.items():
            if (ours := self._docs.get(name)) and (doc := newer.text[slice(*theirs)]) != self.text[
                slice(*ours)
            ]:
                edits.append(
                    (
                        *ours,
                        self._as_first(doc, ours[0])
                        if ours[0] == ours[1]
                        else doc or ('""' if self.language is PYTHON else ""),
                    )
                )
        return "\n".join(
            [_edited(self.text, edits), *(newer.text[slice(*span)] for span in newer._test_items)]
        )

    def _all(self, kinds: Iterable[str]) -> list[SgNode]:
        return self._root.find_all(any=[{"kind": kind} for kind in kinds])

    def _code_in(self, span: Span) -> str:
        cuts = [
            (start - span[0], end - span[0], "")
            for start, end in self._not_code
            if _is_in((start, end), [span])
        ]
        return "\n".join(filter(None, map(str.rstrip, _edited(self.text[slice(*span)], cuts).split("\n"))))

    @cached_property
    def _not_code(self) -> list[Span]:
        comments = (
            each for each in self._all(self.language.comments) if not each.text().startswith(("//go:", "#!"))
        )
        return [*map(_span, comments), *self._docs.values(), *self._test_items]

    @cached_property
    def _test_items(self) -> list[Span]:
        """Rust's, each with its attributes."""
        marks = self._all(["attribute_item"]) if self.language is RUST else []
        spans: list[Span] = []
        for mark in (
            each for each in marks if re.match(r"#\[(cfg\((all\()?test\b|(\w+::)*test\b)", each.text())
        ):
            item = next(
                (each for each in mark.next_all() if each.kind() not in ("attribute_item", *RUST.comments)),
                mark,
            )
            if not _is_in(span := (_span(mark)[0], _span(item)[1]), spans):
                spans.append(span)
        return spans

    @cached_property
    def _docs(self) -> dict[str, Span]:
        """For the file and each definition, by name. Where there is none, the span is empty, at its place."""
        if not (kinds := _DOCUMENTED.get(self.language.name)):
            return {}
        defined = (node for node in self._all(kinds) if not _is_in(_span(node), self._test_items))
        doc_of = _docstring if self.language is PYTHON else _doc_comment
        named = [(_name(node) or "", doc_of(node)) for node in defined]
        names = [name for name, _ in named]
        # Overloads and a property's setter share a name.
        return {"": doc_of(self._root)} | {
            name if names.index(name) == at else f"{name} {at}": span for at, (name, span) in enumerate(named)
        }

    def _as_first(self, statement: str, at: int) -> str:
        """The text that puts a line before the statement at this place."""
        before = self.text[self.text.rfind("\n", 0, at) + 1 : at]
        if self.language is PYTHON and before.strip():  # the body is on the line of its `def`
            return f"{statement.partition('  #')[0]}; "
        return f"{statement}\n{before if before.isspace() else ''}"

    def _emptying(self, function: SgNode, body: SgNode) -> list[Edit]:
        statement, (start, end) = self.language.early_return(function), _span(body)
        if self.language is PYTHON:
            first = next((each for each in _statements(body) if _span(each) != _docstring(function)), None)
            return [(at := _span(first)[0], at, self._as_first(statement, at))] if first else []
        # A constructor that returns before this call throws.
        if call := next((each for each in _statements(body) if re.match(r"super\s*\(", each.text())), None):
            return [(at := _span(call)[1], at, f"{'' if call.text().endswith(';') else ';'} {statement}")]
        if body.text().startswith("{"):
            return [(start + 1, start + 1, f" {statement}")]
        return [(start, start, f"{{ {statement} return ("), (end, end, "); }")]


def _span(node: SgNode) -> Span:
    return node.range().start.index, node.range().end.index


def _is_in(span: Span, others: Iterable[Span]) -> bool:
    return any(start <= span[0] and span[1] <= end for start, end in others)


def _edited(text: str, edits: Iterable[Edit]) -> str:
    """An edit inside another is left out."""
    parts, done = [], 0
    for start, end, new in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
        if start >= done:
            parts += [text[done:start], new]
            done = end
    return "".join([*parts, text[done:]])


def _name(node: SgNode) -> str | None:
    holder = node.parent()
    named = node.field("name") or (
        holder.field(_HOLDERS.get(holder.kind(), "")) if holder and holder.kind() in _HOLDERS else None
    )
    if not named:
        return "default" if holder and holder.kind() == "export_statement" else None
    scopes = (
        each.field("name") or each.field("type")
        for each in reversed(node.ancestors())
        if each.kind() in _SCOPES
    )
    receiver = re.findall(r"(\w+)(?:\[.*\])?\)$", found.text()) if (found := node.field("receiver")) else []
    return ".".join([*(each.text() for each in scopes if each), *receiver, named.text()])


def _is_stub(function: SgNode, body: str) -> bool:
    return bool(
        re.fullmatch(_STUB, body)
        or (_takes_arguments(function) and re.fullmatch(_CONSTANT, body))
        or (re.search(_UNFINISHED, function.text()) and re.fullmatch(_ECHO, body))
    )


def _takes_arguments(function: SgNode) -> bool:
    listed = function.field("parameters") or function.field("parameter")
    return bool(listed and set(re.findall(r"\w+", listed.text())) - {"self", "cls", "mut"})


def _statements(block: SgNode) -> Iterator[SgNode]:
    return (each for each in block.children() if each.is_named() and each.kind() != "comment")


def _docstring(node: SgNode) -> Span:
    if not (first := next(_statements(node.field("body") or node), None)):
        return 0, 0
    is_doc = first.kind() == "expression_statement" and [each.kind() for each in first.children()] == [
        "string"
    ]
    return _span(first) if is_doc and not re.match(r"(?i)r?f", first.text()) else (_span(first)[0],) * 2


def _doc_comment(node: SgNode) -> Span:
    docs = []
    for each in node.prev_all() if node.parent() else node.children():
        if each.kind() not in ("attribute_item", "inner_attribute_item", *RUST.comments):
            break
        docs += [_span(each)] if each.text().startswith("///" if node.parent() else "//!") else []
    return (min(docs)[0], max(docs)[1]) if docs else (_span(node)[0] if node.parent() else 0,) * 2
