"""Running the merge queue by itself, with no agent."""

from collections.abc import Callable

from ..agents import settings as agent_settings
from ..merge_queue.landing_site import LandingSite
from ..model.dispatch import DispatchEvent, Summary
from ..model.faults import Faults
from ..model.policy import DISPATCHER, ClaimMode
from ..tracker import queries
from ..tracker.context import Context
from ..tracker.feed import ChangeFeed
from ..tracker.this_worker import ThisWorker
from .landing import Landing
from .reporter import Reporter, base_alerts
from .retries import Retries

_LOOK = 1.0  # seconds


def as_queue(context: Context) -> Context:
    return context.with_policy(DISPATCHER._replace(claim_mode=ClaimMode.LANDING))


def land(context: Context, branch: str, listener: Callable[[DispatchEvent], None]) -> Summary:
    """Returns once the queue has nothing that can land. If another process runs it, this waits for that."""
    context, summary = as_queue(context), Summary()
    if not queries.revision(context):
        return summary
    limits, worker = agent_settings.limits(dict(context.project.settings.dispatch)), ThisWorker(context)
    feed, machine = ChangeFeed(lambda: [context], context.cancel), Faults(endless=False)
    reporter, retries = Reporter(context, worker.id, summary), Retries(context, limits, summary)
    site = LandingSite(context, worker.id, branch, limits.setup, machine)
    landing = Landing(context, site, retries.may_retry, reporter.landed, feed.wake)
    with worker.registered(), feed, reporter.opened():
        list(worker.recover_others(landing.save_abandoned))
        with landing.opened(summary):
            while not (context.cancel and context.cancel.is_set()):
                for event in landing.poll():
                    summary.add_event(event)
                    listener(event)
                if not landing.is_busy:
                    break
                feed.wait(_LOOK)
                list(worker.recover_others(landing.save_abandoned))
            else:
                summary.interrupted = True
        reporter.close(base_alerts(machine, site.base.all_red()))
    return summary
