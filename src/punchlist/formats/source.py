"""What any file of tasks is read into, and the rules that make it fit."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

from ..model import fields, graph, times
from ..model.errors import InvalidInput, counted, quote
from ..model.plan import Plan
from ..model.routing import Route

_DEEPEST = 20  # ancestors whose blockers an item inherits
_CYCLES_CUT_SINGLY = 100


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
        self._losses.append(what.encode(errors="replace").decode())

    def leave_out(self, record: Mapping[str, Any], carried: Iterable[str]) -> None:
        """Count the record's fields that have no place here."""
        self._left_out.update(name for name in record.keys() - carried if record[name])

    def losses(self) -> list[str]:
        left_out = sorted(self._left_out.items())
        return self._losses + [f"The field {quote(name)} of {counted(n, 'task')}." for name, n in left_out]

    def add(self, item: Item) -> None:
        """Take the item, less any value that a task cannot have."""
        kept = {}
        fields.text("id", item.key)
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
        ancestors = {key: self._ancestors(key) for key in self.items}
        outside = {
            key: [b for b in blockers if key not in ancestors[b]][: fields.MAX_BLOCKERS + 1]
            for key, blockers in stated.items()
        }
        for key, line in ancestors.items():
            if line:
                edges[line[0]].append(key)
            if len(line) > _DEEPEST:
                self.lose(f"{key}: the dependencies of its parents more than {_DEEPEST} levels up.")
            edges[key] += [b for ancestor in line[:_DEEPEST] for b in outside[ancestor] if b != key]
        edges = {key: list(dict.fromkeys(blockers)) for key, blockers in edges.items()}
        stuck = graph.in_order(edges)[1]
        for _ in range(_CYCLES_CUT_SINGLY):
            if not stuck:
                break
            cycle = graph.cycle_among(edges, stuck)
            steps = list(pairwise(cycle))
            key, blocker = next((step for step in steps if step[1] not in stated[step[0]]), steps[-1])
            edges[key].remove(blocker)
            self.lose(f"{key}: its dependency on {blocker}, which closes a cycle.")
            stuck = graph.in_order({key: edges[key] for key in stuck})[1]
        if stuck:
            self._cut_all_cycles(edges)
        for key, blockers in edges.items():
            if len(blockers) > fields.MAX_BLOCKERS:
                self.lose(f"{key}: its dependencies past the limit of {fields.MAX_BLOCKERS:,}.")
                del blockers[fields.MAX_BLOCKERS :]
        return edges

    def _cut_all_cycles(self, edges: dict[str, list[str]]) -> None:
        """Drop each edge that leads back in one depth-first walk. This is quick, but spares no stated edge."""
        seen: set[str] = set()
        for start in edges:
            path = {} if start in seen else {start: iter(edges[start])}
            kept: dict[str, list[str]] = {start: []}
            while path:
                key, blockers = next(reversed(path.items()))
                seen.add(key)
                if (blocker := next(blockers, None)) is None:
                    path.popitem()
                    edges[key] = kept[key]
                elif blocker in path:
                    self.lose(f"{key}: its dependency on {blocker}, which closes a cycle.")
                else:
                    kept[key].append(blocker)
                    if blocker not in seen:
                        path[blocker], kept[blocker] = iter(edges[blocker]), []

    def _ancestors(self, key: str) -> list[str]:
        line = [key]
        while (parent := self.items[line[-1]].parent) and parent in self.items and parent not in line:
            line.append(parent)
            if len(line) > _DEEPEST + 1:
                break
        return line[1:]


def _cleaned(name: str, value: Any) -> Any:
    if name in ("created_at", "completed_at"):
        return times.parse_moment(value, None)
    if name in ("id", "number", "created_by", "found_in"):
        return value
    return fields.clean_value(name, str(value) if name == "title" else value)


def paragraphs(*texts: object) -> str:
    return "\n\n".join(str(text) for text in texts if text)
