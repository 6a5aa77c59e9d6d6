"""Messages name commands and their flags. On a screen that has a control for one, they name that instead."""

import re
from collections.abc import Mapping

_COMMAND = r"(?P<run>\b[Rr]un )?`punchlist (?P<verb>[a-z]+)(?P<rest>[^`]*)`"
_FLAG = r"(?:argument )?(?<![\w`-])(?P<flag>--[a-z-]+)"


def naming(controls: Mapping[str, str], text: str) -> str:
    """`controls` has the label for a command like "approve" or "pr --each", and for a flag like "--cascade"."""

    def of_command(found: re.Match[str]) -> str:
        names = (*(f"{found['verb']} {word}" for word in found["rest"].split()), found["verb"])
        if not (label := next(filter(None, map(controls.get, names)), None)):
            return found[0]
        return {"Run ": "Use ", "run ": "use "}.get(found["run"], "") + f"“{label}”"

    def of_either(found: re.Match[str]) -> str:
        if found["verb"]:
            return of_command(found)
        return f"“{controls[found['flag']]}”" if found["flag"] in controls else found[0]

    return re.sub(f"{_COMMAND}|{_FLAG}", of_either, text)
