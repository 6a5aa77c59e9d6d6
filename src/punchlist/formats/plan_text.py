"""The plan that a Markdown file's tasks join, whose spec is the text that belongs to no task."""

import re
from pathlib import Path

from ..model import fields
from ..model.errors import InvalidInput
from ..model.plan import Plan
from ..tasks.plans import MAX_NAME
from .source import Source, paragraphs

_COMMON_NAMES = ("todo", "tasks", "plan", "readme", "story", "checklist", "implementation_plan", "fix_plan")


def feature_of(file: Path) -> str | None:
    """spec-kit, Kiro and OpenSpec name a feature by its folder. OpenSpec adds a date when it archives one."""
    if file.name.lower() == "tasks.md" and file.parent.parent.name in ("specs", "changes", "archive"):
        return re.sub(r"^\d{4}-\d\d-\d\d-(?=.)", "", file.parent.name)
    return None


def has_prose(text: str) -> bool:
    """Whether it has words other than headings."""
    return any(re.search(r"[^\W_]", line) and not re.match(r" {0,3}#+\s", line) for line in text.split("\n"))


def add_plan(source: Source, file: Path, title: str, text: str) -> None:
    """Put the source's tasks in a plan that is named after the file."""
    feature = feature_of(file)
    is_at_top = any((file.parent / name).exists() for name in (".git", ".punchlist", "punchlist.toml"))
    is_common = file.stem.lower() in _COMMON_NAMES and not is_at_top
    name = (feature or (f"{file.parent.name}-{file.stem}" if is_common else file.stem))[:MAX_NAME].strip()
    spec = paragraphs(feature and _spec_beside(source, file), has_prose(text) and text)
    source.plans.append(plan_with(source, name, title, spec))
    for item in source.items.values():
        item.fields["plan"] = name


def plan_with(source: Source, name: str, title: str, spec: str) -> Plan:
    whole = spec.replace("\0", "").encode(errors="replace")
    if len(whole) > fields.MAX_SPEC:
        source.lose(f"The end of the spec of {name}, past the limit of {fields.MAX_SPEC // 1024} KB.")
    return Plan(name, title, spec=whole[: fields.MAX_SPEC].decode(errors="ignore"))


def _spec_beside(source: Source, file: Path) -> str:
    beside = (file.with_name(name) for name in ("spec.md", "requirements.md", "proposal.md"))
    if not (path := next(filter(Path.is_file, beside), None)):
        return ""
    try:
        with open(path, encoding="utf-8-sig") as opened:
            return fields.text("spec", opened.read(fields.MAX_SPEC + 1), fields.MAX_SPEC)
    except (InvalidInput, UnicodeDecodeError, OSError) as error:
        source.lose(f"{path.name}, as the plan's spec. {error}")
        return ""
