"""`cargo test` and `go test`. Neither takes a plugin, so each is started by a program of ours that reads its output."""

import os
import shlex
import sys

from .injection import Injection


def inject(injection: Injection) -> None:
    for name in ("cargo", "go"):
        program = os.path.join(injection.programs, f"punchlist_{name}.py")
        reader = shlex.join([os.path.realpath(sys.executable), "-BES", program])
        injection.wrap(
            name,
            (name,),
            f'start() {{ case " $* " in *" test "*|*" t "*) exec {reader} "$@";; esac; exec "$@"; }}\nstart',
        )
