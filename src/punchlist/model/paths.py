"""What a path says of a file, and whether two tasks may touch the same files."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

# Folders that a package manager fills, and those that a tool keeps its cache or its output in.
DEPENDENCIES = frozenset(
    (
        "node_modules",
        "bower_components",
        ".venv",
        "venv",
        "site-packages",
        "__pypackages__",
        ".pnpm-store",
        ".tox",
        ".nox",
    )
)
CACHES = frozenset(
    (
        ".cache",
        "__pycache__",
        ".pytest_cache",
        ".mypy_cache",
        ".ruff_cache",
        ".gradle",
        ".next",
        ".turbo",
        ".parcel-cache",
        ".terraform",
    )
)
BUILD = CACHES | {
    "build",
    "_build",
    "dist",
    "out",
    "target",
    "obj",
    "coverage",
    "htmlcov",
    "vendor",
    "generated",
    "deps",
    "Pods",
}
SOURCE_ENDINGS = (
    *(
        ".py",
        ".pyi",
        ".pyx",
        ".js",
        ".mjs",
        ".cjs",
        ".jsx",
        ".ts",
        ".mts",
        ".cts",
        ".tsx",
        ".vue",
        ".svelte",
        ".rs",
        ".go",
    ),
    *(
        ".c",
        ".h",
        ".cc",
        ".cpp",
        ".hpp",
        ".cs",
        ".java",
        ".kt",
        ".scala",
        ".swift",
        ".m",
        ".rb",
        ".php",
        ".pl",
        ".lua",
    ),
    *(
        ".ex",
        ".exs",
        ".erl",
        ".hs",
        ".ml",
        ".clj",
        ".dart",
        ".zig",
        ".r",
        ".jl",
        ".sh",
        ".bash",
        ".ps1",
        ".bat",
        ".sql",
    ),
)


def parts(path: str) -> list[str]:
    # Without letter case, since the file system may have none.
    return [part for part in path.casefold().replace("\\", "/").split("/") if part not in ("", ".")]


def _is_glob(part: str) -> bool:
    return any(character in part for character in "*?[")


def _may_meet(one: str, other: str) -> bool:
    for a, b in zip(parts(one), parts(other), strict=False):
        if "**" in (a, b):
            return True
        if a != b and not (_is_glob(a) and _is_glob(b)) and not fnmatchcase(a, b) and not fnmatchcase(b, a):
            return False
    return True  # they are the same, or one is a folder that holds the other


def overlap(some: Iterable[str], others: Iterable[str]) -> bool:
    """Two globs in the same place count as overlapping, which errs on the safe side."""
    return any(_may_meet(one, other) for one in some for other in others)
