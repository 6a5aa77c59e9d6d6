"""Which files of the project are a check's own scripts, as against the work that it tries out."""

import json
import posixpath
import re
import shlex
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

_SHELL = r"(ba|da|z|k)?sh|source|\.|pwsh|powershell"
_INTERPRETER = r"(python|pypy)[\d.]*|py|node|tsx|ts-node|deno|bun|ruby|perl|php|lua|Rscript"
_PACKAGE_MANAGER = r"npm|pnpm|yarn|bun"
# What may stand before the program: keywords, variables, and wrappers with their options.
_LEADING = (
    r"if|then|elif|else|do|while|until|!|\{|\w+=.*|-.*|[\d.]+[smh]?|env|exec|command|time|timeout|nice|xvfb-run"
    r"|uv|poetry|pdm|pipenv|hatch|pixi|bundle|npx|cross-env|run"
)
_CHECK_WORD = r"(?i)(?<![a-z])((run|py|unit|self)?(test|check)s?|verify|validate|lint|smoke|e2e|ci)(?![a-z])"
_TAKES_A_VALUE = ("-W", "-X", "-o", "-euo", "-eo", "-I")
_PRELOADS = ("-r", "--require", "--import", "--loader")
_MOST_FILES = 30  # that are read, for what they run in turn


class _Program(NamedTuple):
    path: str
    kind: str  # "shell" if it is run as a command, "code" if by an interpreter, or "recipes"
    folder: str  # in which it runs


def of(line: str, read: Callable[[str], str | None], *, for_all_tasks: bool) -> set[str]:
    """Their paths from the project's folder. `read` gives a file's text without the work, if it was there.

    A check for all tasks is no task's product, so whatever it runs is its script. The check of one task may well run
    what that task is to write, like `python app.py`, and so may a script. There the file's name has to tell.
    """
    found = [
        each
        for each in _programs(line, "")
        if for_all_tasks
        or each.kind == "recipes"
        or re.search(_CHECK_WORD, each.path)
        or (each.kind == "shell" and read(each.path) is not None)
    ]
    for index, program in enumerate(found):
        if index < _MOST_FILES and program.kind != "code":
            for each in _programs(_commands_in(program.path, read(program.path) or ""), program.folder):
                is_script = each.kind == "recipes" or re.search(f"{_CHECK_WORD}|^scripts/.*\\.sh$", each.path)
                if is_script and each not in found:
                    found.append(each)
    # Of a package.json, only the scripts are the check's.
    return {each.path for each in found if posixpath.basename(each.path) != "package.json"}


def _commands_in(path: str, text: str) -> str:
    if posixpath.basename(path) != "package.json":
        return re.sub(r"(?m)^[ \t]+[@+-]+", "", text)  # the marks that make allows before a command
    try:
        return "\n".join(json.loads(text)["scripts"].values())
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return ""


def _programs(text: str, start: str) -> Iterator[_Program]:
    """A `cd` may or may not last, so a name counts both where the text starts and where that led."""
    folder = start
    for words in _commands(text):
        if words[0] == "cd" and words[1:]:
            folder = posixpath.normpath(posixpath.join(folder, words[1]))
        for place in dict.fromkeys((folder, start)):
            for path, kind in _run_by(words):
                yield _Program(posixpath.normpath(posixpath.join(place, path)), kind, place)


def _commands(text: str) -> Iterator[list[str]]:
    for line in text.replace("\\\n", " ").splitlines():
        lexer = shlex.shlex(re.sub(r"\\(?=\w)", "/", line), posix=True, punctuation_chars="();|&")
        lexer.whitespace_split = True
        try:
            tokens = [*lexer, ";"]
        except ValueError:  # a quote that goes on in the next line
            tokens = [*line.split(), ";"]
        words: list[str] = []
        for token in tokens:
            if token.strip("();|&"):
                if words or not re.fullmatch(_LEADING, token):
                    words.append(token)
            elif words:
                inline = re.fullmatch(_SHELL, posixpath.basename(words[0])) and words[2:]
                yield from _commands(words[2]) if inline and re.fullmatch(r"-\w*c", words[1]) else [words]
                words = []


def _run_by(words: list[str]) -> Iterator[tuple[str, str]]:
    """The files that one command runs, each with its kind."""
    name, arguments = posixpath.basename(words[0]).removesuffix(".exe"), words[1:]
    values = dict(pairwise(arguments))  # the word after each option
    if re.fullmatch(_PACKAGE_MANAGER, name):
        yield posixpath.join(values.get("--prefix", ""), "package.json"), "recipes"
    if name in ("make", "gmake"):
        yield posixpath.join(values.get("-C", ""), values.get("-f", "Makefile")), "recipes"
    elif name == "just":
        yield "justfile", "recipes"
    elif re.fullmatch(_SHELL, name):
        yield from ((path, "shell") for path in _script_among(arguments))
    elif re.fullmatch(_INTERPRETER, name):
        yield from ((path, "code") for path in _script_among(arguments))
    elif "/" in words[0] or name.endswith((".bat", ".cmd")):
        yield words[0], "code" if re.search(r"\.(py|[cm]?js|rb)$", name) else "shell"


def _script_among(arguments: list[str]) -> Iterator[str]:
    rest = iter(arguments)
    for word in rest:
        if word in ("-c", "--eval", "--test"):
            return
        if word == "-m":
            module = next(rest, "").replace(".", "/")
            yield from (f"{top}{module}{end}" for top in ("", "src/") for end in (".py", "/__main__.py"))
            return
        if word in _PRELOADS:
            yield next(rest, "")
        elif word in _TAKES_A_VALUE:
            next(rest, "")
        elif not word.startswith("-") and word != "run":
            yield word
            return
