"""The one tool for a run that may not run commands."""

from ...model.errors import invalid
from ...model.policy import CORE
from ...tasks import checks, queries
from ...tasks.context import Context
from .declaration import Arguments, ToolSet, present, record

TOOLS = ToolSet("check", CORE, "To test your work before you finish, call run_check.")


@TOOLS.tool("run_check", record())
def run_check(context: Context, _arguments: Arguments) -> object:
    """Run your task's check on your files as they are now, and see its output. It finishes nothing."""
    task = queries.get(context.without_board(), next(iter(context.tokens.given)))
    if not (name := context.project.settings.check_for(task.check)):
        raise invalid("Your task has no check, so there is nothing to run.")
    if context.on_check:
        context.on_check(name)
    ran = checks.Checks(context.project, context.cancel, site=context.site).run(name, task)
    said = checks.describe(ran, context.project)
    return {"passed": ran.verdict == "checked", "result": said} | present(output=ran.output)
