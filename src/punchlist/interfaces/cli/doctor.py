"""The command `doctor`."""

import threading
from collections.abc import Iterator

from ...dispatch import doctor
from ...dispatch.doctor import Diagnosis
from ...model.display import visible
from ...model.errors import Code, PunchlistError
from .command import Call, command, option
from .dispatch import stop_on_signal


@command("--agent claude", option("--agent", metavar="NAME", help="the agent that you will dispatch with"))
def doctor_(call: Call) -> int:
    """Try tonight's dispatch without a model call, and say how to mend what fails.

    It tries the settings, git, the sandbox, the files that tasks name, each agent's program, `setup` and the check.
    Exits with 1 if the night would not work.
    """
    found = []
    for each in _diagnoses(call):
        found.append(each)
        lines = [*each.text.splitlines(), *(f"> {line}" for line in (each.fix or "").splitlines())]
        if not call.args.json:
            text = f"{'ok' if each.ok else 'FAILS':<6}{each.kind:<9}" + f"\n{'':15}".join(lines)
            print(visible(text), file=call.out, flush=True)
    is_ok = all(each.ok for each in found)
    call.answer(
        {"ok": is_ok, "findings": [each._asdict() for each in found]},
        "The night can begin." if is_ok else "The night would not work.",
    )
    return int(not is_ok)


def _diagnoses(call: Call) -> Iterator[Diagnosis]:
    try:
        context = call.context
    except PunchlistError as error:
        if error.code != Code.INVALID_SETTINGS:
            raise
        yield Diagnosis("settings", False, error.message, "Mend that in punchlist.toml.")
        return
    stop_on_signal(stop := threading.Event())
    yield from doctor.examine(context.with_cancel(stop), call.args.agent)
