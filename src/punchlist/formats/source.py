"""What any file of tasks is read into, and the rules that make it fit."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

from ..model import fields, graph, times
from ..model.errors import InvalidInput, counted, quote
from ..model.plan import Plan
from ..model.routing import Route


class Item(NamedTuple):
    key: str  # its id where it comes from
    fields: dict[str, Any]
    blockers: tuple[str, ...] = ()  # keys
    parent: str | None = None


class Source:
    def __init__(self, name: str, *, unique_keys: bool = True) -> None:
        """Where keys are not unique beyond one file, the title is needed too to know a task again."""
        self.name = name
        self.items: dict[str, Item] = {}
        self.plans: list[Plan] = []
        self.routes: list[Route] = []
        self._unique_keys = unique_keys
        self._losses: list[str] = []
        self._left_out: Counter[str] = Counter()

    def identity(self, item: Item) -> str:
        return f"{self.name} {item.key}" + ("" if self._unique_keys else f" {item.fields['title']}")

    def lose(self, what: str) -> None:
        self._losses.append(what)

    def leave_out(self, record: Mapping[str, Any], carried: Iterable[str]) -> None:
        """Count the record's fields that have no place here."""
        self._left_out.update(name for name in record.keys() - carried if record[name])

    def losses(self) -> list[str]:
        left_out = sorted(self._left_out.items())
        return self._losses + [f"The field {quote(name)} of {counted(n, 'task')}." for name, n in left_out]

    def add(self, item: Item) -> None:
        """Take the item, less any value that a task cannot have."""
        kept = {}
        for name, value in item.fields.items():
            try:
                if value not in (None, ""):
                    kept[name] = _cleaned(name, value)
            except InvalidInput as error:
                if error.code == "limit_exceeded" and isinstance(value, str):
                    size = fields.MAX_TITLE if name == "title" else fields.MAX_TEXT
                    start = value.replace("\0", "").encode(errors="replace")[: size - 4]
                    kept[name] = start.decode(errors="ignore") + "…"
                self.lose(f"{item.key}: {'the end of ' if name in kept else ''}its {name}. {error}")
        if "title" not in kept:
            self.lose(f"{item.key}: the whole task, which has no title.")
        elif item.key in self.items:
            self.lose(
                f"{item.key}: {quote(self.items[item.key].fields['title'])}; a later task has the same id."
            )
        if "title" in kept:
            self.items[item.key] = item._replace(fields=kept)

    def edges(self) -> dict[str, list[str]]:
        """Each item's blockers, without cycles. A parent waits for its children, and they for its blockers."""
        edges: dict[str, list[str]] = {}
        for key, item in self.items.items():
            edges[key] = [blocker for blocker in dict.fromkeys(item.blockers) if blocker in self.items]
            for absent in sorted(set(item.blockers) - set(edges[key])):
                self.lose(f"{key}: its dependency on {absent}, which is not in the file.")
        stated = {key: tuple(blockers) for key, blockers in edges.items()}
        for key in self.items:
            for depth, ancestor in enumerate(self._ancestors(key)):
                if not depth and key not in stated[ancestor]:
                    edges[ancestor].append(key)
                outside = (b for b in stated[ancestor] if b != key and ancestor not in self._ancestors(b))
                edges[key] += [blocker for blocker in outside if blocker not in edges[key]]
        stuck = graph.in_order(edges)[1]
        while stuck:
            cycle = graph.cycle_among(edges, stuck)
            steps = list(pairwise(cycle))
            key, blocker = next((step for step in steps if step[1] not in stated[step[0]]), steps[-1])
            edges[key].remove(blocker)
            self.lose(f"{key}: its dependency on {blocker}, which closes a cycle.")
            stuck = graph.in_order({key: edges[key] for key in stuck})[1]
        for key, blockers in edges.items():
            if len(blockers) > fields.MAX_BLOCKERS:
                self.lose(f"{key}: its dependencies past the limit of {fields.MAX_BLOCKERS:,}.")
                del blockers[fields.MAX_BLOCKERS :]
        return edges

    def _ancestors(self, key: str) -> list[str]:
        line = [key]
        while (parent := self.items[line[-1]].parent) and parent in self.items and parent not in line:
            line.append(parent)
        return line[1:]


def _cleaned(name: str, value: Any) -> Any:
    if name in ("created_at", "completed_at"):
        return times.parse_moment(value, None)
    if name in ("id", "number", "created_by", "found_in"):
        return value
    return fields.clean_value(name, str(value) if name == "title" else value)


def paragraphs(*texts: object) -> str:
    return "\n\n".join(str(text) for text in texts if text)
