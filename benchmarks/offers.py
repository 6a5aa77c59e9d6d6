"""A real commit as work to offer: whole, without its tests, and with its changed functions emptied.

This imports nothing of Punchlist, so that the product is not measured by its own idea of a test or a function.
"""

import os
import re
import shutil
import subprocess
from pathlib import PurePath
from typing import NamedTuple

from ast_grep_py import SgRoot

_TEST = re.compile(
    r"(^|/)(tests?|__tests__|testdata|spec)/|(^|/)(test_[^/]*|conftest\.py|tests?\.\w+)$|[._](test|spec)\.\w+$"
)
_SCRIPT_FUNCTIONS = ("function_declaration", "function_expression", "method_definition", "arrow_function")
_FUNCTIONS = {
    ".py": ("python", ("function_definition",)),
    ".go": ("go", ("function_declaration", "method_declaration")),
    ".rs": ("rust", ("function_item",)),
    ".tsx": ("tsx", _SCRIPT_FUNCTIONS),
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx"), ("javascript", _SCRIPT_FUNCTIONS)),
    **dict.fromkeys((".ts", ".mts", ".cts"), ("typescript", _SCRIPT_FUNCTIONS)),
}
_RUST_TESTS = re.compile(r"(?m)^(?=#\[cfg\(test\)\]\s*mod \w+ \{)")


class Commit(NamedTuple):
    title: str
    parent: str
    tree: str
    only_tests: str
    without_tests: str
    emptied: str | None  # None if it changes no function


def copy_of(path, copy):
    """A virtual environment names its own place, in its scripts and in editable installs, so those are rewritten."""
    shutil.copytree(path, copy, symlinks=True)
    for marker in copy.glob("*/pyvenv.cfg"):
        for pattern in ("bin/*", *(f"lib/*/site-packages/{name}" for name in ("*.pth", "_*editable*.py"))):
            for file in marker.parent.glob(pattern):
                if file.is_file() and not file.is_symlink() and b"\0" not in (text := file.read_bytes()):
                    file.write_bytes(text.replace(bytes(path), bytes(copy)))
    return copy


def recent(root, revision):
    """The commits that change both source and tests, newest first. A merge counts as one, on its first parent."""
    for line in _git(
        root, "log", "--first-parent", "--min-parents=1", "--format=%H %h %s", revision
    ).splitlines():
        name, title = line.split(" ", 1)
        parent = f"{name}^"
        paths = _git(root, "diff", "--name-only", "--no-renames", "-z", parent, name).split("\0")[:-1]
        tests = [path for path in paths if _TEST.search(path)]
        sources = {
            path: [_git(root, "show", f"{each}:{path}", check=False) for each in (parent, name)]
            for path in paths
            if path not in tests and PurePath(path).suffix in _FUNCTIONS
        }
        # Rust's tests are usually a module at the end of the source file.
        halves = {
            path: [[*_RUST_TESTS.split(text, 1), ""][:2] for text in texts]
            for path, texts in sources.items()
            if path.endswith(".rs")
        }
        mixed = {path: (old, new) for path, (old, new) in halves.items() if old[1] != new[1] and new[0]}
        if sources and (tests or mixed):
            emptied = {path: text for path, each in sources.items() if (text := _emptied(path, *each))}
            yield Commit(
                title,
                _git(root, "rev-parse", parent).strip(),
                _tree(root, name, {}),
                _tree(
                    root, parent, {path: old[0] + new[1] for path, (old, new) in mixed.items()}, name, tests
                ),
                _tree(
                    root, name, {path: new[0] + old[1] for path, (old, new) in mixed.items()}, parent, tests
                ),
                _tree(root, name, emptied) if emptied else None,
            )


def _emptied(path, old, new):
    """The new text with a stub for each function that the old one lacks word for word. None if there is none."""
    language, kinds = _FUNCTIONS[PurePath(path).suffix]
    code = _RUST_TESTS.split(new, 1)[0]
    edits, end, tree = [], 0, SgRoot(code, language).root()
    for function in tree.find_all(any=[{"kind": kind} for kind in kinds]):
        if (body := function.field("body")) and function.range().start.index >= end:
            end = function.range().end.index
            if function.text() not in old:
                edits.append((body.range().start.index, end, _stub(language, function, body)))
    for start, end, stub in reversed(edits):
        new = new[:start] + stub + new[end:]
    return new if edits else None


def _stub(language, function, body):
    if language == "python":
        return "return None"
    if language == "rust":
        return "{ Default::default() }"
    if language != "go":
        return "{}" if language == "javascript" else "{ return undefined as never; }"
    result = function.field("result")
    is_list = result and result.kind() == "parameter_list"
    types = [each.field("type") for each in result.children() if each.is_named()] if is_list else [result]
    is_named = is_list and any(each.field("name") for each in result.children())
    zeros = "" if is_named else ", ".join(f"*new({each.text()})" for each in types if each)
    return f"{{ if false {body.text()}; return {zeros} }}"  # Go refuses an import that is not used


def _tree(root, base, texts, other=None, paths=()):
    """The tree of `base` with these texts, and with these paths as `other` has them."""
    variables = os.environ | {"GIT_INDEX_FILE": str(root / ".git/offer-index"), "GIT_LITERAL_PATHSPECS": "1"}
    _git(root, "read-tree", base, env=variables)
    if paths:
        _git(root, "reset", "--quiet", other, "--", *paths, env=variables)
    for path, text in texts.items():
        blob = _git(root, "hash-object", "-w", "--stdin", input=text.encode()).strip()
        mode = _git(root, "ls-tree", base, "--", path)[:6] or "100644"
        _git(root, "update-index", "--add", "--cacheinfo", mode, blob, path, env=variables)
    return _git(root, "write-tree", env=variables).strip()


def _git(root, *arguments, check=True, **options):
    ran = subprocess.run(["git", *arguments], cwd=root, capture_output=True, check=check, **options)
    return ran.stdout.decode(errors="replace")
