"""What the words of a box, or of a heading, say about a task."""

import re
from typing import Any, NamedTuple

from ..model import fields
from ..model.status import word_key
from .states import status_of

_ID = r"[A-Z]{1,8}-?\d{1,6}(?:[.-]\d{1,6}){0,5}[a-z]?|\d{1,6}(?:\.\d{1,6}){0,9}[a-z]?"
_LEADING_ID = rf"(?P<bold>\*\*)?(?P<open>\[)?(?P<id>{_ID})(?(open)\])(?P<end>[.:)]?(?:\*\*)?[.:]?)\s+(?:[-\u2013\u2014]\s+)?"
_MARK = r"(?:\*\*|`)?\[([\w ,+/-]{1,40})\](?![(\[])(?:\*\*|`)?\s*"
_DASH = r" (?:[\u2013\u2014]|--?) "
_RESULT = (
    rf"{_DASH}| (?:\u2192|->|=>) | ?[\u2705\u2713\u2714]| [*_]*\(| [*_\[]*(?:DONE|COMPLETED?|FIXED)\b|[.:] "
)
_HELD = "blocked|deferred|on hold|postponed|skipped|cancell?ed|won'?t (?:do|fix)"
_TOPICS = (
    "draft",
    "triage",
    "duplicate",
    "invalid",
)  # as headings, these name work more often than its status
_LONG_TITLE = 120
_EXTENSIONS = (
    "c|cc|cfg|cpp|cs|css|csv|dart|ex|go|gradle|h|html|ini|java|js|json|jsx|kt|lock|md|mjs|mod|php|prisma|proto|py|rb|rs|"
    "scss|sh|sql|svelte|swift|tf|toml|ts|tsx|txt|vue|xml|yaml|yml"
)


class Line(NamedTuple):
    id: str | None
    marks: list[str]  # like `P` and `US1`
    words: str


def parse(text: str, *, has_ids: bool = True) -> Line:
    """Take the id and the marks from the start of a box's text."""
    marks: list[str] = []
    source_id = None
    while len(marks) < 10:
        found = None if source_id or not has_ids else re.match(_LEADING_ID, text)
        if found and _is_id(found):
            source_id = found["id"]
            text = ("**" if found["bold"] and "**" not in found["end"] else "") + text[found.end() :]
        elif (found := re.match(_MARK, text)) and text[found.end() :]:
            marks.append(found[1])
            text = text[found.end() :]
        elif found := re.match(r"(\*\*)?\(P\)(?(1)(\*\*)?) +(?=\S)", text):
            marks.append("P")
            text = ("**" if found[1] and not found[2] else "") + text[found.end() :]
        else:
            break
    if text.endswith(" (P)"):
        marks, text = [*marks, "P"], text.removesuffix(" (P)")
    return Line(source_id, marks, text)


def _is_id(found: re.Match[str]) -> bool:
    """`3 retries`, `S3 upload`, `UTF-8 names` and `[US1]` start with none."""
    name = found["id"]
    if name[0].isdigit():
        return "." in name or bool(found["end"].strip("*"))
    if re.match(r"T-?\d", name):
        return True
    if re.fullmatch(r"(?:P|US)\d", name):
        return False
    return bool(found["open"] or found["end"] or re.search(r"-0\d|\d\.\d", name))


def title_and_rest(words: str) -> tuple[str, str]:
    """A bold title ends at its dash, and so does a long one."""
    if found := re.match(r"\*\*([^*]++)\*\*(?:$|\s*(?::|[\u2013\u2014]|--?\s)\s*)", words):
        return found[1].rstrip(": "), words[found.end() :]
    if len(words) > _LONG_TITLE:
        ends = (found.start() for found in re.finditer(rf"{_DASH}|[.;] ", words[: fields.MAX_TITLE]))
        if end := next((end for end in ends if end >= 20 and _is_closed(words[:end])), None):
            return words[:end], words
    if len(words) > fields.MAX_TITLE:
        return words[:_LONG_TITLE] + "…", words
    return words, ""


def _is_closed(words: str) -> bool:
    """Whether the words end outside brackets and code."""
    return words.count("(") <= words.count(")") and not words.count("`") % 2


def without_result(words: str) -> str:
    """A ticked box's words, less what seems to have been appended when it was ticked."""
    starts = [
        found.start()
        for found in re.finditer(_RESULT, words[: 4 * fields.MAX_TITLE])
        if found.start() and _is_closed(words[: found.start()])
    ]
    said = r"[\W_]{0,8}(?:[\u2705\u2713\u2714]|done|complete|fixed)"
    start = next((at for at in starts if re.match(said, words[at:], re.IGNORECASE)), None)
    return words[: start or starts[-1]] if starts else words


def held_status(words: str) -> str | None:
    """The status that a remark like `(deferred)` or `BLOCKED:` gives, or that striking the words out does."""
    if re.match(r"~~[^~]+~~", words):
        return "cancelled"
    remark = rf"(?:[(\[]|\*\*|{_DASH})((?i:{_HELD}))(?:[)\]:,]|\*\*|$|{_DASH}| (?:by|on|until|to|for)\b)"
    shouted = r"(?:^|[^\w\s`'\"] ?)(BLOCKED|DEFERRED|ON HOLD|SKIPPED)\b"
    prose = re.sub(r"`[^`]*`", "", words)
    found = re.search(remark, prose) or re.search(shouted, prose)
    if not found or re.match(rf"blocked by (?:{_ID})", prose[found.start(1) :], re.IGNORECASE):
        return None
    return status_of(found[1].lower())


def heading_status(heading: str) -> str | None:
    """The status that a heading like `Done`, `Blocked tasks (3)` or `2. Shipped` gives."""
    bare = re.sub(r"\(.*|(?:: | [-\u2013\u2014] ).*", "", heading[:200].lower())
    bare = re.sub(r"\b(?:tasks?|items?|work|features?|issues?|recently|already|currently)\b", "", bare)
    bare = re.sub(r"^[\W\d_]+|[\W\d_]+$", "", bare)
    return None if word_key(bare) in _TOPICS else status_of(bare)


def heading_priority(heading: str) -> int | None:
    names = "|".join(fields.PRIORITY_NAMES)
    pattern = rf"\b({names})[ -]priority|priority\W{{1,4}}({names})\b|^\W*({names})\W*$|\bp([0-4])\b"
    if not (found := re.search(pattern, heading.lower())):
        return None
    return int(found[4]) if found[4] else fields.PRIORITY_NAMES[found[1] or found[2] or found[3]]


def dependencies(text: str) -> list[tuple[str, str]]:
    """The first and the last id of each range after words like `depends on`. A single id is both."""
    one = rf"({_ID})(?:\s?(?:[-\u2013]|\.\.|to|through)\s?({_ID}))?(?![^\W_])"
    lead = r"(?i:depends(?: on)?|dependenc(?:y|ies)|blocked by|\((?:after|requires))[*_: ]{1,6}(?i:tasks? )?"
    lists = re.finditer(rf"{lead}(?P<ids>(?:{one}(?:, and |, ?| and | [&+] )?){{1,100}})", text)
    return [(first, last or first) for found in lists for first, last in re.findall(one, found["ids"])]


def guessed_paths(text: str) -> dict[str, Any]:
    """A task's fields for the paths in its words."""
    found = _paths(text[: fields.MAX_TEXT])
    return {"paths": found, "paths_guessed": int(bool(found))}


def _paths(text: str) -> list[str]:
    """The files and folders that the text names, other than those that it only refers the reader to."""
    found = []
    # A comma ends a word, unless the word is a whole code span.
    for match in re.finditer(r"(?<=`)[\w.*][^\s`;\"'<>|]*+(?=`)|[^\s`,;\"'<>|]++", text):
        word = match[0].lstrip("(").removeprefix("**").rstrip(".:!?*)").removeprefix("./")
        word = re.sub(r":\d+(?:-\d+)?$", "", word[:300])
        before = text[max(match.start() - 20, 0) : match.start()].lower()
        if re.search(r"\b(?:per|see|according to|following|(?:described|defined) in):? [`(]?$", before):
            continue
        if _is_path(word, quoted=before.endswith("`")):
            found.append(word)
    return list(dict.fromkeys(found))[: fields.MAX_TAGS]


def _is_path(word: str, *, quoted: bool) -> bool:
    if not re.fullmatch(r"[\w.*][\w.,*@+/()\[\]-]*", word) or ".." in word or "](" in word:
        return False
    first, slash, _ = word.partition("/")
    if re.search(r"\.(?:com|org|io|net|dev)$", first) or (
        not quoted and re.fullmatch(r"[A-Z]\w+\.js", first)
    ):
        return False  # an address, or a name like Node.js
    if slash:
        return bool(re.search(r"(?:\.[a-z]\w{0,9}|\w/|/(?:Dockerfile|Makefile))$", word))
    return bool(
        re.fullmatch(rf"[\w.-]+\.(?:{_EXTENSIONS})|Dockerfile|Makefile|\.gitignore|\.env[.\w]*", word)
    )
