"""Running the merge queue by itself, with no agent."""

from collections.abc import Callable

from ..agents import settings as agent_settings
from ..agents.settings import within
from ..merge_queue.landing_site import LandingSite
from ..model.dispatch import DispatchEvent, Entry, Summary
from ..model.policy import DISPATCHER, ClaimMode
from ..model.run import Outcome
from ..tracker import queries
from ..tracker.context import Context
from ..tracker.feed import ChangeFeed
from ..tracker.this_worker import ThisWorker
from .landing import Landing

_LOOK = 2.0  # seconds


def as_queue(context: Context) -> Context:
    return context.with_policy(DISPATCHER._replace(claim_mode=ClaimMode.LANDING))


def land(context: Context, branch: str, listener: Callable[[DispatchEvent], None]) -> Summary:
    """Returns once the queue is empty. If another process runs it, this waits for that."""
    context, summary = as_queue(context), Summary()
    if not queries.revision(context):
        return summary
    limits, worker = agent_settings.limits(dict(context.project.settings.dispatch)), ThisWorker(context)
    feed = ChangeFeed(lambda: [context], context.cancel)
    site = LandingSite(context, worker.id, branch, limits.setup)
    landing = Landing(
        context, site, lambda run: within(run.attempt - 1, limits.task_retries), feed.wake, watch=False
    )
    with worker.registered(), feed:
        list(worker.recover_others(landing.save_abandoned))
        with landing.opened(summary):
            while not (context.cancel and context.cancel.is_set()):
                for event in landing.poll():
                    summary.add_outcome(
                        Outcome(event.kind),
                        Entry(event.task, event.reason or "", event.run and event.run.log),
                    )
                    summary.retries += event.kind == Outcome.RETRY
                    listener(event)
                if not landing.is_busy:
                    break
                feed.wait(_LOOK)
                list(worker.recover_others(landing.save_abandoned))
            else:
                summary.interrupted = True
    return summary
