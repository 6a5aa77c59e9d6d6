"""What any file of tasks is read into, and the rules that make it fit."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

from ..model import fields, graph, times
from ..model.errors import Code, InvalidInput, counted, invalid, quote, some
from ..model.plan import Plan
from ..model.routing import Route

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_CUT_SINGLY = 100


class Item(NamedTuple):
    key: str  # its id where it comes from
    fields: dict[str, Any]
    blockers: tuple[str, ...] = ()  # keys
    parent: str | None = None  # a key


class Source:
    """The tasks of one file, and what was lost in reading it."""

    def __init__(
        self, name: str, *, unique_keys: bool = True, strict: bool = False, parents_as_blockers: bool = False
    ) -> None:
        """Where keys are not unique beyond one file, the title is needed too to know a task again.

        A `strict` source was written for Punchlist: it may name tasks of the store, and a fault in it is refused.
        With `parents_as_blockers`, a parent also names its subtasks as blockers, and they name its blockers.
        """
        self.name = name
        self.unique_keys = unique_keys
        self.strict = strict
        self.items: dict[str, Item] = {}
        self.plans: list[Plan] = []
        self.whole_plan: str | None = None  # the one that a file names for all of its tasks
        self.routes: list[Route] = []
        # The same file, read in another way. If it was first imported like that, it is again.
        self.otherwise: Callable[[], Source] | None = None
        self._parents_as_blockers = parents_as_blockers
        self._keys: dict[str, list[str]] = {}  # of the items that were given each id
        self._losses: dict[str, None] = {}
        self._losses_of: dict[str, dict[str, None]] = defaultdict(dict)
        self._counted: Counter[str] = Counter()
        self._left_out: Counter[str] = Counter()

    def identities(self) -> dict[str, str]:
        """For each item, the text by which a later import knows it again."""
        found, seen = {}, Counter[str]()
        for given, keys in self._keys.items():
            for key in keys:
                identity = f"{self.name} {given}"
                if len(keys) > 1 or not self.unique_keys:
                    identity += f" {self.items[key].fields['title']}"
                seen[identity] += 1
                found[key] = identity if seen[identity] == 1 else f"{identity} #{seen[identity]}"
        return found

    def lose(self, what: str) -> None:
        self._losses[what] = None

    def lose_many(self, what: str) -> None:
        """Count a loss that can recur. It is listed once, with its count."""
        self._counted[what] += 1

    def lose_of(self, key: str, what: str) -> None:
        """Note what an item loses, like "its priority.". Items that lose the same are listed together."""
        self._losses_of[what][key] = None

    def leave_out(self, record: Mapping[str, Any], carried: Iterable[str]) -> None:
        """Count the record's fields that have no place here."""
        self._left_out.update(str(name) for name in record.keys() - carried if record[name])

    def losses(self) -> list[str]:
        listed = list(self._losses)
        for what, keys in self._losses_of.items():
            whose = some(keys) if len(keys) == 1 else f"{counted(len(keys), 'task')} ({some(keys)})"
            listed.append(f"{whose}: {what}")
        listed += [f"{what.removesuffix('.')} ({counted(n, 'time')})." for what, n in self._counted.items()]
        listed += [
            f"The field {quote(name)} of {counted(n, 'task')}." for name, n in sorted(self._left_out.items())
        ]
        return [loss.encode(errors="replace").decode() for loss in listed]

    def add(self, item: Item) -> str:
        """Take the item, less any value that a task cannot have. Gives its key, which differs if its id is repeated.

        As a parent, a repeated id means the latest item with it. As a blocker, it means all of them.
        """
        fields.text("id", item.key)
        kept = self._fitting(item)
        if "title" not in kept:
            if self.strict:
                raise invalid(f"The task {quote(item.key)} has no title. Give it one.")
            self.lose_of(item.key, "the whole task, which has no title.")
            return item.key
        parent = self._keys.get(item.parent or "", [item.parent])[-1]
        key, repeats = item.key, len(self._keys.get(item.key, ()))
        while key in self.items:
            repeats += 1
            key = f"{item.key} #{repeats}"
            kept.pop("id", None)
        self._keys.setdefault(item.key, []).append(key)
        self.items[key] = Item(key, kept, item.blockers, parent)
        return key

    def _fitting(self, item: Item) -> dict[str, Any]:
        kept = {}
        for name, value in item.fields.items():
            if isinstance(value, str) and _UNSTORABLE.search(value) and not self.strict:
                self.lose_of(item.key, f"a NUL or a byte that is not UTF-8 in its {name}.")
            try:
                if value not in (None, ""):
                    kept[name] = _cleaned(name, value if self.strict else _storable(value))
            except InvalidInput as error:
                if self.strict:
                    raise InvalidInput(error.code, f"In the task {quote(item.key)}: {error}") from None
                if error.code == Code.LIMIT_EXCEEDED and isinstance(value, str):
                    size = fields.MAX_TITLE if name == "title" else fields.MAX_TEXT
                    start = value.replace("\0", "").encode(errors="replace")[: size - 4]
                    kept[name] = start.decode(errors="ignore") + "…"
                self.lose_of(item.key, f"{'the end of ' if name in kept else ''}its {name}. {error}")
        return {name: value for name, value in kept.items() if value is not None}

    def parents(self) -> dict[str, str]:
        """Each subtask's parent, where that is in the file, with no cycle and no line past the limit on depth.

        A parent is listed before its subtasks.
        """
        given = {key: item.parent for key, item in self.items.items() if item.parent in self.items}
        parents: dict[str, str] = {}
        depths = dict.fromkeys(self.items.keys() - given.keys(), 0)
        for start in given:
            line: dict[str, str] = {}
            key = start
            while key not in depths and key not in line:
                line[key] = str(given[key])
                key = line[key]
            for key, parent in reversed(line.items()):
                if parent not in depths:
                    depths[key] = 0
                    self._cut_parent(key, "which closes a cycle")
                    continue
                if depths[parent] == fields.MAX_DEPTH:
                    # One level up, it still waits for most of what its parent does.
                    self._cut_parent(key, f"as subtasks go at most {fields.MAX_DEPTH} deep")
                above = parents[parent] if depths[parent] == fields.MAX_DEPTH else parent
                parents[key], depths[key] = above, depths[above] + 1
        return parents

    def _cut_parent(self, key: str, cause: str) -> None:
        if self.strict:
            raise invalid(f"The task {quote(key)} cannot have that parent, {cause}. Give it another.")
        self.lose_of(key, f"its parent, {cause}.")

    def edges(self) -> dict[str, list[str]]:
        """Each item's blockers that are in the file, such that they and the parents form no cycle."""
        parents = self.parents()
        edges = {key: self._blockers(item) for key, item in self.items.items()}
        if self.strict and (stuck := graph.in_order(waits := graph.with_subtasks(edges, parents))[1]):
            titles = (self.items[key].fields["title"] for key in graph.cycle_among(waits, stuck))
            raise graph.cycle_error([quote(title) for title in titles])
        for key, blocker in cut_cycles(edges, parents):
            self.lose_of(key, f"its dependency on {blocker}, which closes a cycle.")
        for key, blockers in edges.items():
            if len(blockers) > fields.MAX_BLOCKERS:
                self.lose_of(key, f"its dependencies past the limit of {fields.MAX_BLOCKERS:,}.")
                del blockers[fields.MAX_BLOCKERS :]
        if self._parents_as_blockers:
            edges = graph.with_subtasks(edges, parents)
        return {key: list(dict.fromkeys(blockers))[: fields.MAX_BLOCKERS] for key, blockers in edges.items()}

    def _blockers(self, item: Item) -> list[str]:
        found: list[str] = []
        for blocker in dict.fromkeys(item.blockers):
            if len(keys := self._keys.get(blocker, [])) > 1:
                # Of the items that share its own id, only the earlier ones can be meant.
                found += keys[: keys.index(item.key)] if item.key in keys else keys
            elif blocker in self.items:
                found.append(blocker)
        return list(dict.fromkeys(found))


def _storable(value: Any) -> Any:
    return _UNSTORABLE.sub("", value) if isinstance(value, str) else value


def _cleaned(name: str, value: Any) -> Any:
    if name in ("created_at", "completed_at"):
        return times.parse_moment(value, None)
    if name in ("id", "number", "created_by", "found_in", "source_file", "source_boxes", "paths_guessed"):
        return value
    return fields.clean_value(name, str(value) if name == "title" else value)


def paragraphs(*texts: object) -> str:
    return "\n\n".join(str(text) for text in texts if text)


def bullets(value: object) -> object:
    """A list of criteria as Markdown. Anything else is given back as it is."""
    return "\n".join(f"- {each}" for each in value) if isinstance(value, list) else value


def references(value: object) -> tuple[str, ...]:
    """The ids or titles in a list, or the one that stands alone."""
    listed = value if isinstance(value, list) else [value]
    return tuple(name for each in listed if each is not None and (name := str(each).strip()))


def cut_cycles(blockers: dict[str, list[str]], parents: Mapping[str, str]) -> list[tuple[str, str]]:
    """Remove blockers until no cycle is left. Gives each task with the blocker that it lost."""
    removed: list[tuple[str, str]] = []
    stuck = list(blockers)
    while True:
        waits = graph.with_subtasks({task: blockers[task] for task in stuck}, parents)
        if not (stuck := graph.in_order(waits)[1]):
            return removed
        if len(removed) == _CUT_SINGLY:
            return removed + _cut_forward(blockers, parents, set(stuck))
        task, blocker = next(
            (naming, blocker)
            for waiting, blocker in reversed(list(pairwise(graph.cycle_among(waits, stuck))))
            for naming in (waiting, *graph.ancestors(waiting, parents))
            if blocker in blockers[naming] and naming not in graph.ancestors(blocker, parents)
        )
        blockers[task].remove(blocker)
        removed.append((task, blocker))


def _cut_forward(
    blockers: dict[str, list[str]], parents: Mapping[str, str], stuck: set[str]
) -> list[tuple[str, str]]:
    """Remove each stuck blocker that does not come before its task in the tree. This is quick, and spares few."""
    index = {task: number for number, task in enumerate(blockers)}
    place = {
        task: [index[each] for each in (*graph.ancestors(task, parents)[::-1], task)] for task in blockers
    }

    def is_safe(task: str, blocker: str) -> bool:
        ours, theirs = place[task], place[blocker]
        is_below = theirs[: len(ours)] == ours and task != blocker
        return blocker not in stuck or is_below or theirs < ours[: len(theirs)]

    removed = [(task, each) for task, its in blockers.items() for each in its if not is_safe(task, each)]
    blockers |= {task: [each for each in its if is_safe(task, each)] for task, its in blockers.items()}
    return removed
