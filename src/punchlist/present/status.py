"""The text of `status`, and of the list of needs wherever it is printed."""

from collections.abc import Sequence

from ..model.display import one_line
from ..model.need import Need

_NEEDS = 10
_TEXT_LINES = 4  # of each need


def _cut(text: str, width: int) -> str:
    line = one_line(text)
    return line if len(line) <= width else line[: width - 1] + "…"


def _more(total: int, shown: int) -> list[str]:
    return [f"  and {total - shown:,} more"] if total > shown else []


def _answer(need: Need) -> str:
    if not need.command:
        return "Mend the cell, or delete the notice at the end of the board."
    return need.command + ("  # once that is mended" if need.kind in ("agent", "base") else "")


def _shown(needs: Sequence[Need], most: int) -> list[Need]:
    """The first few of each kind, so that many of one do not hide another."""
    seen: dict[str, int] = {}
    turns = []
    for index, need in enumerate(needs):
        seen[need.kind] = seen.get(need.kind, 0) + 1
        turns.append((seen[need.kind], index))
    return [needs[index] for index in sorted(index for _, index in sorted(turns)[:most])]


def need_lines(needs: Sequence[Need], most: int = _NEEDS, total: int = 0) -> list[str]:
    """A heading, and each need with the command that answers it. No needs give no lines.

    `total` is their number, where the list has only the first.
    """
    total, shown = max(total, len(needs)), _shown(needs, most)
    lines = [f"Needs you ({total:,}):"] if needs else []
    for need in shown:
        text = [_cut(line, 300) for line in need.text.splitlines() if line.strip()]
        if len(text) > _TEXT_LINES:
            text[_TEXT_LINES - 1 :] = [text[_TEXT_LINES - 1] + " …"]
        lines.append(f"  {need.kind:<8} {' '.join(filter(None, (need.task, _cut(need.title, 80))))}")
        lines += [f"{'':11}{line}" for line in (*text, f"> {_answer(need)}")]
    lines += _more(total, len(shown))
    if sum(need.kind == "failed" for need in needs) > 1:
        lines.append("  To try all that failed again: punchlist reopen --status failed")
    return lines
