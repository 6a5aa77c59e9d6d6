"""Running the merge queue by itself, with no agent."""

from collections.abc import Callable, Sequence
from threading import Event

from ..landing.landing_site import LandingSite
from ..model.dispatch import DispatchEvent, Summary
from ..model.faults import Faults
from ..model.policy import DISPATCHER, ClaimMode
from ..model.submission import Submission
from ..model.task import Task
from ..tasks import queries
from ..tasks.context import Context
from ..tasks.feed import ChangeFeed
from ..workers.this_worker import ThisWorker
from .landing import Landing
from .reporter import Reporter, base_alerts
from .retries import Retries

Listener = Callable[[DispatchEvent], None]
_LOOK = 1.0  # seconds


def as_queue(context: Context) -> Context:
    return context.with_policy(DISPATCHER._replace(claim_mode=ClaimMode.LANDING))


def land(
    context: Context, branch: str, listener: Listener, only: Sequence[tuple[Task, Submission]] = ()
) -> Summary:
    """Returns once the queue has nothing that can land. If another process runs it, this waits for that.

    With `only`, it returns once those have their verdict, and neither checks work alone nor takes in commits.
    """
    stop = context.cancel or Event()
    # The queue sets its event as it ends, and a caller with `only` has more to do.
    context, summary = as_queue(context).with_cancel(Event() if only else stop), Summary()
    if not queries.revision(context):
        return summary
    limits, worker = context.project.settings.dispatch, ThisWorker(context)
    feed, machine = ChangeFeed(lambda: [context], stop), Faults(endless=False)
    reporter, retries = Reporter(context, worker.id, summary), Retries(context, limits, summary)
    site = LandingSite(context, worker.id, branch, limits.setup, machine)
    landing = Landing(context, site, retries.spend_retry, reporter.landed, feed.wake, 0 if only else 8)
    for task, submission in only:
        landing.expect(submission, task)
    with worker.registered(), feed, reporter.opened():
        list(worker.recover_others(landing.save_abandoned))
        with landing.opened(summary, take_in=not only):
            while not stop.is_set():
                for event in landing.poll():
                    summary.add_event(event)
                    listener(event)
                if not landing.is_busy or (only and not any(landing.awaits(task) for task, _ in only)):
                    break
                feed.wait(_LOOK)
                list(worker.recover_others(landing.save_abandoned))
            else:
                summary.interrupted = True
        reporter.close(base_alerts(machine, site.base.all_red()))
    return summary
