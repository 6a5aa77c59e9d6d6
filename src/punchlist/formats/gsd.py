"""Reading GSD's plans. Their `<task>` blocks look like XML, but hold code that is not escaped."""

import re
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..model.status import DONE, PENDING
from . import checklist_text, plan_text
from .source import Item, Source, paragraphs, references
from .states import held

_OPENING = r"(?m)^[ \t]*<task(?:[ \t][^<>\n]*)?>"


def is_plan(text: str) -> bool:
    """A page about GSD has such blocks too, in a fence."""
    first = re.search(_OPENING, text)
    return bool(first and "</task>" in text and not len(re.findall("(?m)^```", text[: first.start()])) % 2)


def read(files: Mapping[Path, str]) -> Source:
    """Each file is a plan, whose tasks run in order, after those of the plans that it depends on."""
    source = Source("GSD", unique_keys=False)
    names: dict[Path, str] = {}
    for file in files:  # two phases can have one number
        names[file] = f"{file.parent.name}-{_name(file)}" if _name(file) in names.values() else _name(file)
    last = {names[file]: f"{names[file]}/{len(_split(text)[0])}" for file, text in files.items()}
    for file, text in files.items():
        name, (blocks, rest) = names[file], _split(text)
        # GSD writes a summary beside each plan that it has carried out.
        is_done = "PLAN" in file.name and file.with_name(file.name.replace("PLAN", "SUMMARY")).is_file()
        after = tuple(last.get(other, f"{other}/") for other in _depends_on(source, text, _name(file)))
        for number, (opening, body) in enumerate(blocks, 1):
            values = _fields(opening, body) | {"source_id": f"{name}.{number}", "plan": name}
            values |= {"status": DONE, "blocked_reason": None} if is_done else {}
            after = (source.add(Item(f"{name}/{number}", values, () if is_done else after)),)
        objective = _take(rest, "objective")[0].partition("\n")[0]
        source.plans.append(
            plan_text.plan_with(source, name, checklist_text.title_and_rest(objective)[0], rest)
        )
    return source


def _name(file: Path) -> str:
    return re.sub(r"(?i)[-_]?PLAN$", "", file.stem) or file.parent.name


def _split(text: str) -> tuple[list[tuple[str, str]], str]:
    """Each block's opening tag and content, and the text around the blocks."""
    rest, *parts = re.split(f"({_OPENING.removeprefix('(?m)')})", text, flags=re.MULTILINE)
    blocks = []
    for opening, part in zip(parts[::2], parts[1::2], strict=True):
        body, *after = re.split(r"</tasks?>", part, maxsplit=1)
        blocks.append((opening, body))
        rest += "".join(after).lstrip("\n")
    return blocks, re.sub(r"(?m)^</?tasks>\n*", "", rest).strip()


def _take(body: str, tag: str) -> tuple[str, str]:
    """What the first such element holds, and the body without it."""
    before, _, after = body.partition(f"<{tag}>")
    inner, is_closed, after = after.partition(f"</{tag}>")
    return (
        (textwrap.dedent(inner).strip(), before.rstrip(" ") + after.lstrip("\n")) if is_closed else ("", body)
    )


def _fields(opening: str, body: str) -> dict[str, Any]:
    parts = {}
    for tag in ("action", "name", "files", "acceptance_criteria", "done", "verify"):
        parts[tag], body = _take(body, tag)
    kind = re.search(r"checkpoint[:\w-]*", opening)
    attribute = re.search(r'\b(?:name|title)="([^"]+)"', opening)
    about = _take(body, "what-built")[0] or _take(body, "decision")[0] or parts["action"] or body.strip()
    name = (
        parts["name"]
        or (attribute and attribute[1])
        or ("Checkpoint: " if kind else "") + about.partition("\n")[0]
    )
    title, rest = checklist_text.title_and_rest(
        re.sub(r"(?i)^task [\w.-]+ ?[:\u2014-]\s+", "", " ".join(name.split()))
    )
    files, verify = parts["files"], re.sub(r"</?automated>", "", parts["verify"]).strip()
    return (held(f"It is a {kind[0]} in GSD, which a person does.") if kind else {"status": PENDING}) | {
        "title": title,
        "description": paragraphs(
            rest, parts["action"], files and f"Files: {files}", textwrap.dedent(body).strip()
        ),
        "acceptance": paragraphs(parts["done"], parts["acceptance_criteria"], verify and f"Verify: {verify}"),
        **checklist_text.guessed_paths(files),
    }


def _depends_on(source: Source, text: str, name: str) -> list[str]:
    """Plans are named like `01-02`, `01-02-PLAN.md`, or `2` within the phase."""
    import yaml

    # The rest of the front matter is often not valid YAML.
    if not (found := re.search(r"(?m)^depends_on:.*(?:\n[ \t-].*)*", text.partition("\n---")[0])):
        return []
    try:
        given = references(yaml.load(found[0], yaml.BaseLoader)["depends_on"])
    except yaml.YAMLError:
        source.lose(f"The depends_on of {name}, which is not YAML.")
        return []
    phase, _, own = name.rpartition("-")
    numbers = (re.findall(r"\d+(?:\.\d+)?[a-z]?\b", each.rpartition("/")[2]) for each in given)
    return [
        f"{its[0].zfill(2) if its[1:] else phase}-{its[-1].zfill(len(own))}"
        if its and not re.fullmatch(rf"{re.escape(phase)}-\d+", each)
        else each
        for each, its in zip(given, numbers, strict=True)
        if each not in ("null", "none", "~")
    ]
