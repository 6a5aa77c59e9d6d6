"""What an agent's program is given: the secret variables, files and ports of its own model, and of no other."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from ..execution.executor import Access, granted
from ..execution.grants import loopback_ports
from .presets.needs import GOOGLE_CLOUD
from .presets.preset import Preset
from .runner import AgentResult, Invocation


class Equipment(NamedTuple):
    variables: dict[str, str]  # besides the executor's own
    access: Access


def of(invocation: Invocation, preset: Preset | None, command: Sequence[str]) -> Equipment:
    """`command` has the words that come from the settings."""
    variables = granted(invocation.agent.env) | dict(invocation.variables)
    if not preset:
        return Equipment(variables, Access(command, invocation.folders))
    environment = {**invocation.executor.environment, **variables}
    needs = preset.needs(environment, command[1:])
    variables = granted(needs.variables) | variables
    own = {
        name: value
        for name, value in (environment | variables).items()
        if any(fnmatchcase(name, pattern) for pattern in needs.variables)
    }
    files = needs.files._replace(kept_in=invocation.sessions)
    access = Access(
        named=[*command, *needs.named, own.get(GOOGLE_CLOUD, "")],
        folders=invocation.folders,
        ports=loopback_ports([*own.values(), *needs.addresses, *command]),
        cli_files=files if invocation.sessions else files._replace(sessions=()),
    )
    return Equipment(variables, access)


def advised(result: AgentResult, advice: str) -> AgentResult:
    """The failure, with what was withheld that may have caused it."""
    return result._replace(
        failure=result.failure and result.failure + advice, broken=result.broken and result.broken + advice
    )
