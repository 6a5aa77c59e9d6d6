"""Which tasks can be run, by which agent, and in what order."""

from collections.abc import Callable, Iterator, Sequence

from ..model import graph, lifecycle
from ..model.errors import quote
from ..model.routing import Route, first_route, names_status, stage_of
from ..model.status import state_of
from ..model.task import Task
from ..tracker import queries, routes, runs
from ..tracker.queries import Filter
from ..tracker.unit import Unit
from .job import Offer, Order

_VIEW_OF_STATE = {"blocked": "held", "done": "completed", "cancelled": "cancelled"}


class Selection:
    def __init__(self, order: Order, dispatcher: str, is_agent: Callable[[str], bool]) -> None:
        self._order = order
        self._dispatcher = dispatcher
        self._is_agent = is_agent
        self._chains: dict[str, int] = {}
        self._revision: int | None = None
        self._spent: set[tuple[str, str]] = set()

    def offers(self, unit: Unit) -> tuple[list[Offer], list[tuple[Task, str]]]:
        """The runs that are due, best first; and the ready tasks that get none, each with the reason."""
        table = routes.current(unit)
        offers, unrouted = [], []
        for task in self._candidates(unit, table):
            offer = self._offer(task, first_route(table, task))
            if isinstance(offer, str):
                unrouted.append((task, offer))
            elif offer and not self._has_run(unit, offer):
                offers.append(offer)
        if len(offers) > 1:
            self._measure_chains(unit)
        offers.sort(key=lambda o: (lifecycle.rank(o.task), -self._chains.get(o.task.id, 1), o.task.position))
        return offers, unrouted

    def _candidates(self, unit: Unit, table: Sequence[Route]) -> Iterator[Task]:
        wanted = self._order.wanted
        named = [wanted.status] if wanted.status else [route.status for route in table]
        if self._order.instruction and not wanted.status:
            named = []
        views = {_VIEW_OF_STATE[state] for state in map(state_of, named) if state in _VIEW_OF_STATE}
        # An errand only looks at a task, so the task need not be ready.
        for view in ("pending" if self._order.instruction else "ready", "stale", *sorted(views)):
            for task in queries.matching(unit, wanted._replace(view=view, status=None)):
                if not wanted.status or names_status(wanted.status, stage_of(task)):
                    yield task

    def _offer(self, task: Task, route: Route | None) -> Offer | str | None:
        order = self._order
        is_open = state_of(stage_of(task)) == "open"
        if not is_open and not route and not order.wanted.status:
            return None
        agent = order.agent or (task.assignee if is_open else None) or (route and route.agent)
        if not agent:
            tags = f" and the tags {', '.join(task.tags)}" if task.tags else ""
            return f"no route matches the status {quote(stage_of(task))}{tags}"
        if not self._is_agent(agent):
            source = "it is assigned to" if agent == task.assignee else "its route names"
            return f"{source} {quote(agent)}, which is not an agent in punchlist.toml"
        once = None
        if order.instruction or (not is_open and order.wanted.status):
            once = f"request:{self._dispatcher}"
        elif not is_open:
            once = f"route:{state_of(stage_of(task))}"
        return Offer(task, agent, route, bool(order.instruction) or task.finished, once)

    def _has_run(self, unit: Unit, offer: Offer) -> bool:
        if not offer.once:
            return False
        key = (offer.task.id, offer.once)
        if key not in self._spent and runs.has_run(unit, *key):
            self._spent.add(key)
        return key in self._spent

    def forget(self, offer: Offer) -> None:
        """Ask the history again about a run that has ended: it may not have counted."""
        self._spent.discard((offer.task.id, offer.once or ""))

    def _measure_chains(self, unit: Unit) -> None:
        """Finishing a task shortens no chain that starts at another, so only new edges call for this."""
        since, self._revision = self._revision, unit.revision()
        events = [] if since is None else unit.history.since(since)
        if since is None or any("blocked_by" in event.after for event in events):
            unfinished = queries.matching(unit, Filter("current"), "age")
            self._chains = graph.chain_lengths({task.id: task.blocked_by for task in unfinished})
