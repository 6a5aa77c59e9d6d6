"""Who is calling, and which of the optional rules their interface asks for."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from .task import Hold

LONG_LEASE = 3600.0
SHORT_LEASE = 120.0
RUN_HOLDS: tuple[Hold, ...] = ("run", "landing")


class Policy(NamedTuple):
    # How claims taken through this interface are held:
    #   shared      any caller may move the task on, and there is no lease
    #   name        by the token, or by the actor's name at another such interface
    #   connection  by the token alone while the lease lasts
    #   run         as `connection`, and one actor may hold many
    #   landing     as `run`, and the holder's `done` only asks for the work to be landed
    hold: Hold = "name"
    lease: float = LONG_LEASE
    # Which moves wait for more urgent ready tasks of the same status.
    gate: Literal["none", "starts", "moves"] = "none"
    claim_first: bool = False  # only a started task can be completed
    needs_proof: bool = False  # completing takes a check or a proof
    explains: bool = False  # completing takes a result, and blocking a reason
    owner_only: bool = False  # any change to another's claim takes force, even a stale one
    final: bool = False  # a finished task stays as it is
    sets_checks: bool = False  # may change a check once it is set
    runs_checks: bool = True


DIRECT = Policy(sets_checks=True)
CORE = Policy("connection", SHORT_LEASE, needs_proof=True)
SESSION = Policy("connection", SHORT_LEASE, claim_first=True, explains=True, owner_only=True)
TABLE = Policy("shared", gate="starts")
PLANS = Policy("shared", claim_first=True, final=True)
BOARD = Policy("shared", runs_checks=False)
DISPATCHER = Policy("run", SHORT_LEASE)


class Caller(NamedTuple):
    name: str
    policy: Policy
    tokens: Mapping[str, str]  # by task id: the claims that this caller believes it has


def make_token(task_id: str, hold: Hold, entropy: bytes) -> str:
    """A token names its task, and says if it is a run's, so both are known of one that has lapsed."""
    return f"{task_id}.{entropy.hex()}" + (f".{hold}" if hold in RUN_HOLDS else "")


def task_of_token(token: str) -> str:
    return token.partition(".")[0].upper()
