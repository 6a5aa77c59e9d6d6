"""Text to and from the cells of a GitHub-flavoured Markdown table."""

import re

NOTHING = ("", "\u2014", "\u2013", "-")  # what people type for an empty cell

_PLAIN = frozenset("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789 .,:/-")
# An underscore between letters makes no emphasis, and an ampersand matters only before an entity.
_MARKUP = r"[\\|`*\[\]<~$]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])"
_UNSEEN = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]"
_SPAN = r"(?<![`\\])(?P<ticks>`+)(?!`)(?P<code>.+?)(?<!`)(?P=ticks)(?!`)"
_ENCODED = rf"\\(?P<escaped>[!-/:-@\[-`{{-~])|(?P<br>(?i:<br\s*/?>))|(?P<entity>&#?\w{{1,32}};)|{_SPAN}"


def pieces(line: str) -> list[str]:
    """The line cut at every pipe that is not escaped. Joined by pipes, they give it back."""
    return re.split(r"(?<!\\)\|", line) if "\\|" in line else line.split("|")


def _entity(found: re.Match[str]) -> str:
    return "".join(f"&#{ord(character)};" for character in found[0])


def escape(text: str) -> str:
    """Markdown that renders as this text, on one line, and that `unescape` turns back."""
    if text in NOTHING:
        return f"&#{ord(text)};" if text else ""
    if _PLAIN.issuperset(text) and text == text.strip():
        return text
    text = re.sub(_MARKUP, r"\\\g<0>", text).replace("\n", "<br>")
    return re.sub(rf"{_UNSEEN}|^[\s\ufeff]|[\s\ufeff]$", _entity, text)


def _decoded(found: re.Match[str]) -> str:
    if entity := found["entity"]:
        import html

        # `html` maps some control codes to other characters, as browsers do.
        return chr(int(entity[2:-1])) if re.fullmatch(r"&#\d{1,3};", entity) else html.unescape(entity)
    return found["escaped"] or ("\n" if found["br"] else found[0])


def unescape(cell: str) -> str:
    """The text in a cell. Emphasis, links and code spans that a person typed stay as typed."""
    if cell in NOTHING:
        return ""
    if "\\" not in cell and "<" not in cell and "&" not in cell:
        return cell
    return re.sub(_ENCODED, _decoded, cell.replace("\\|", "|"))


def as_code(text: str) -> str:
    """The text as a code span, where one can hold it."""
    fits = text and text.isprintable() and "`" not in text
    return "`" + text.replace("|", "\\|") + "`" if fits else escape(text)


def name(cell: str) -> str:
    """The text in a cell that may be one code span."""
    span = re.fullmatch(r"`([^`]+)`|``((?:(?!``).)+)``", cell)
    return (span[1] or span[2]).replace("\\|", "|").strip() if span else unescape(cell)


def names(cell: str) -> list[str]:
    """The cell's code spans, and the text between them without its separators."""
    found = []
    for index, part in enumerate(re.split(r"(?<!\\)(`[^`]+`)", cell)):
        found.append(name(part) if index % 2 else unescape(part.strip().strip(",").strip()))
    return [part for part in found if part.strip()]
