"""What differs between the languages that we parse: which nodes are functions, and how one is emptied."""

import posixpath
import re
from collections.abc import Callable
from typing import NamedTuple

from ast_grep_py import SgNode


class Language(NamedTuple):
    name: str  # as ast-grep has it
    functions: tuple[str, ...]  # kinds of node
    comments: tuple[str, ...]
    strings: tuple[str, ...]
    # A statement that returns at once. The old body stays behind it, so that no import or variable becomes unused.
    early_return: Callable[[SgNode], str]
    is_compiled: bool = False


# Python raises if one of these gives None.
_PYTHON_ZEROS = {
    **dict.fromkeys(("__len__", "__hash__", "__int__", "__index__"), "0"),
    **dict.fromkeys(("__repr__", "__str__", "__format__", "__fspath__"), '""'),
    "__bool__": "False",
    "__bytes__": 'b""',
    "__float__": "0.0",
    "__iter__": "iter(())",
}


def _python(function: SgNode) -> str:
    name, holder = function.field("name"), function.parent()
    decorators = (each.text() for each in holder.children() if each.kind() == "decorator") if holder else ()
    if any(each.endswith("contextmanager") for each in decorators):
        return "yield; return  # type: ignore  # noqa"
    return (
        f"return {_PYTHON_ZEROS.get(name.text() if name else '', '')}".rstrip() + "  # type: ignore  # noqa"
    )


def _javascript(function: SgNode) -> str:
    return "if (Date.length) return;"


def _typescript(function: SgNode) -> str:
    name = function.field("name")
    takes_none = function.text().startswith("set ") or (name and name.text() == "constructor")
    return _javascript(function) if takes_none else "if (Date.length) return undefined as never;"


def _rust(function: SgNode) -> str:
    result = found.text() if (found := function.field("return_type")) else ""
    is_result = re.match(r"(\w+::)*\w*Result\b", result)
    return f"if true {{ return {'Ok(Default::default())' if is_result else 'Default::default()'}; }}"


def _go(function: SgNode) -> str:
    result = function.field("result")
    types = [result.text()] if result else []
    if result and result.kind() == "parameter_list":
        declared = [each for each in result.children() if each.kind() == "parameter_declaration"]
        types = [
            kind.text()
            for each in declared
            if (kind := each.field("type"))
            for _ in each.field_children("name") or [each]
        ]
    return f"if true {{ return {', '.join(f'*new({each})' for each in types)} }};"


_JS_FUNCTIONS = (
    "function_declaration",
    "generator_function_declaration",
    "method_definition",
    "function_expression",
    "generator_function",
    "arrow_function",
)
PYTHON = Language("python", ("function_definition",), ("comment",), ("string",), _python)
JAVASCRIPT = Language("javascript", _JS_FUNCTIONS, ("comment",), ("template_string",), _javascript)
TYPESCRIPT = JAVASCRIPT._replace(name="typescript", early_return=_typescript, is_compiled=True)
RUST = Language(
    "rust",
    ("function_item",),
    ("line_comment", "block_comment"),
    ("string_literal", "raw_string_literal"),
    _rust,
    True,
)
GO = Language(
    "go", ("function_declaration", "method_declaration"), ("comment",), ("raw_string_literal",), _go, True
)
_BY_ENDING = {
    ".py": PYTHON,
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx"), JAVASCRIPT),
    **dict.fromkeys((".ts", ".mts", ".cts"), TYPESCRIPT),
    ".tsx": TYPESCRIPT._replace(name="tsx"),
    ".rs": RUST,
    ".go": GO,
}


def of(path: str) -> Language | None:
    return _BY_ENDING.get(posixpath.splitext(path)[1].lower())
