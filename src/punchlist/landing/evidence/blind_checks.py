"""Telling whether a check sees the clone's code at all. One that tests an installed copy passes whatever the work is."""

import json
import posixpath
import re
from collections.abc import Collection, Iterator

from ... import git
from ...git import history
from ...git.history import PLAIN_MODES
from ...git.repository import Repository
from ..file_kinds import FileKinds, has_test_name

_JS = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
_MOST_TESTS_READ = 200
_BROKEN = "((( broken on purpose, to see whether the check notices\n"


def with_source_broken(
    repository: Repository, kinds: FileKinds, commit: str, test_files: Collection[str]
) -> str | None:
    """A commit in which no source that these tests import can load. None if they import none."""
    entries = (entry.partition("\t") for entry in git.listed(repository.top, "ls-tree", "-r", commit))
    files = {path: history.File(about.split()[0], about.split()[2], path) for about, _, path in entries}
    files = {path: file for path, file in files.items() if file.mode in PLAIN_MODES}
    ran = {repository.prefix + path for path in test_files}
    tests = [file for path, file in files.items() if path in ran and has_test_name(path)][:_MOST_TESTS_READ]
    texts = [
        blob.decode(errors="replace")
        for blob in git.read_blobs(repository.top, [file.blob for file in tests])
    ]
    manifests = [file for path, file in files.items() if posixpath.basename(path) == "package.json"]
    packages = dict(
        _packages(repository, [each for each in manifests if not kinds.is_among_tests(each.path)])
    )
    named = set(
        _python([text for test, text in zip(tests, texts, strict=True) if test.path.endswith(".py")], files)
    )
    for test, text in zip(tests, texts, strict=True):
        if not test.path.endswith(".py"):
            named.update(_javascript(test.path, text, files, packages))
    imported = [path for path in named if not kinds.is_among_tests(path)]
    blob = repository.with_text(tests[0], _BROKEN).blob if imported else ""
    return (
        repository.variant(commit, commit, [files[path]._replace(blob=blob) for path in imported])
        if imported
        else None
    )


def _python(texts: list[str], paths: Collection[str]) -> Iterator[str]:
    """Only imports that run as the test's file loads. Each is looked for where packages usually lie."""
    names = set(re.findall(r"(?m)^(?:from|import) (\w+)", "\n".join(texts)))
    for path in paths:
        found = re.fullmatch(r"(?:(?:.*/)?(?:src|lib|python)/)?(\w+)(?:\.py|/.*\.py)", path)
        if found and found[1] in names:
            yield path


def _javascript(test: str, text: str, paths: Collection[str], packages: dict[str, str]) -> Iterator[str]:
    for name in re.findall(
        r"""(?m)(?:^(?:const|let|var) .*require\(|^import (?!type )[^;'"]*)['"]([^'"]+)""", text
    ):
        is_relative = name.startswith(".")
        target = (
            posixpath.normpath(posixpath.join("/", posixpath.dirname(test), name))[1:]
            if is_relative
            else packages.get(name)
        )
        if target is not None:
            inside = re.compile(rf"{re.escape(target)}(\.\w+|/.*|$)" if target else ".*").fullmatch
            yield from (
                path for path in paths if path.endswith(_JS) and not path.endswith(".d.ts") and inside(path)
            )


def _packages(repository: Repository, manifests: list[history.File]) -> Iterator[tuple[str, str]]:
    """The folder of each package of a workspace, by its name."""
    for file, blob in zip(
        manifests, git.read_blobs(repository.top, [each.blob for each in manifests]), strict=True
    ):
        try:
            yield json.loads(blob)["name"], posixpath.dirname(file.path)
        except (ValueError, LookupError, TypeError):
            continue
