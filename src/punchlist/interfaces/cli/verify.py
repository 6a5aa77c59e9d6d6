"""The command `verify`."""

from collections import Counter

from ...landing import verification
from ...model.errors import counted
from .command import Call, command, named, option


@command(
    "launch",
    option("name", metavar="PLAN", nargs="?", help="a plan; without it, the whole project"),
    option("--plan", metavar="P", help="the same as PLAN"),
)
def verify_(call: Call) -> int:
    """Check the proofs of finished tasks again.

    Runs their checks and looks for their commits and files. Exits with 1 if a proof has decayed.
    """
    findings = verification.verify(call.context, call.args.name or call.args.plan)
    verdicts = Counter(
        "not judged" if f.reason and not f.decayed else f.task.proof.verdict for f in findings if f.task.proof
    )
    counts = ", ".join(f"{number:,} {verdict}" for verdict, number in verdicts.items())
    call.answer(
        {
            "tasks": [f.to_json() for f in findings],
            "total": len(findings),
            "decayed": verdicts["decayed"],
            "not_judged": verdicts["not judged"],
        },
        *(
            f"{'Decayed' if f.decayed else 'Not judged'}: {named(f.task)}. {f.reason}"
            for f in findings
            if f.reason
        ),
        counted(len(findings), "proof") + (f": {counts}." if counts else "."),
    )
    return int(verdicts["decayed"] > 0)
