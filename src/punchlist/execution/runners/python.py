"""pytest and unittest. Python imports our `sitecustomize` from PYTHONPATH, and that waits for either to load."""

import os
import re
import shlex

from .injection import Injection

_STARTERS = ("python", "python3", "pytest", "py.test", "coverage", "uv", "poetry", "pdm", "pipenv", "hatch")


def inject(injection: Injection) -> None:
    ours = shlex.quote(injection.programs + os.pathsep)
    injection.extend("PYTHONPATH", injection.programs)
    # A check may set PYTHONPATH itself, in its line or further in.
    injection.wrap(
        "python",
        _STARTERS,
        f'PYTHONPATH={shlex.quote(injection.programs)}"${{PYTHONPATH:+:$PYTHONPATH}}" exec',
    )
    if isinstance(injection.command, str) and os.name == "posix":
        injection.command = re.sub(
            r"(^|[;&(]\s*|\b(?:env|export) )PYTHONPATH=(?=\S)",
            lambda found: found[0] + ours,
            injection.command,
        )
