"""Keeping a result within what every client shows its model."""

from collections.abc import Iterable
from typing import Any

from .declaration import compact

# Codex has the lowest limit: it cuts the middle out of a result past about 10,000 bytes.
PAGE = 8_500  # bytes; the rest is for what surrounds a list, and for notes
_SHORTEST_CUT = 200  # bytes
Item = dict[str, Any]


def size(value: object) -> int:
    return len(compact(value).encode(errors="replace"))


def start_of(text: str, room: int) -> str:
    """A start of the text that takes at most this many bytes in a result."""
    text = text[:room]
    while (taken := size(text)) > room:
        text = text[: len(text) * room // taken]
    return text


def shortened(item: Item, advice: str, room: int = PAGE) -> Item:
    """The item with its longest texts and lists cut until it fits. Each cut says so, and gives the advice."""

    def cut(name: str, value: Any, most: int, *, nested: bool = False) -> Any:
        if size(value) <= most:
            return value
        if isinstance(value, dict):
            return {key: cut(name, inner, most, nested=True) for key, inner in value.items()}
        if isinstance(value, str):
            kept = start_of(value, most)
            how = advice.format(field=name, offset=0 if nested else len(kept))
            return f"{kept}… [{len(value) - len(kept):,} more characters. {how}]"
        count = max(1, len(value) * most // size(value))
        shown = [cut(name, inner, most, nested=True) for inner in value[:count]]
        return shown + (
            [f"… [{len(value) - count:,} more. {advice.format(field=name, offset=0)}]"]
            if count < len(value)
            else []
        )

    shown, most = item, room
    while size(shown) > room and most > _SHORTEST_CUT:
        most = most * 9 // 10
        shown = {name: cut(name, value, most) for name, value in item.items()}
    return shown


def fitting(items: Iterable[Item], room: int = PAGE, *, whole: bool = False) -> list[Item]:
    """As many of the first items as there is room for, and at least one, which is cut unless wanted `whole`."""
    shown: list[Item] = []
    taken = 0
    for item in items:
        taken += size(item) + 1
        if taken > room:
            return shown or [item if whole else shortened(item, "Ask for this task alone.", room)]
        shown.append(item)
    return shown


def listed(items: Iterable[Item], total: int, advice: str, offset: int = 0) -> list[Item]:
    """A page for a result that is a bare list. Its last item says what was left out.

    `items` start at `offset`, and `{offset}` in the advice becomes that of the next page.
    """
    shown = fitting(items, whole=total == 1)
    following = offset + len(shown)
    if (left_out := total - following) > 0:
        note = f"{left_out:,} more did not fit in this result. {advice.format(offset=following)}"
        shown.append({"omitted": left_out, "note": note})
    return shown
