"""The one tool that only a reviewer's run is offered."""

from ...landing import reviews
from ...landing.reviews import Remark
from ...model.policy import CORE
from ...tasks.context import Context
from .declaration import Arguments, ToolSet, integer, list_of, record, text

TOOLS = ToolSet(
    "review",
    CORE,
    "This run is a review, so take no task. Judge the work in your prompt, call review_task once, and stop.",
)


@TOOLS.tool(
    "review_task",
    record(
        "verdict",
        verdict=text(enum=["approve", "reject"]),
        reason=text("Why. For a rejection, what its author must change"),
        comments=list_of(record("path", "line", "text", path=text(), line=integer(minimum=1), text=text())),
    ),
)
def review_task(context: Context, arguments: Arguments) -> object:
    """Give your verdict on the work that you were asked to review."""
    task_id, reason = next(iter(context.tokens.given)), arguments.get("reason", "")
    remarks = [Remark(**each) for each in arguments.get("comments", ())]
    if arguments["verdict"] == "reject":
        reviews.reject(context, task_id, reason, remarks=remarks)
    else:
        reviews.approve(context, [task_id], note=reason, remarks=remarks)
    return {"next": "Your verdict is recorded. Stop now."}
