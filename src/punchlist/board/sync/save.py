"""What is known of a save of the board, besides its text."""

from typing import TYPE_CHECKING, NamedTuple

from ..file import SyncState
from ..snapshot import Snapshot

if TYPE_CHECKING:
    from .ancestry import Ancestry


class Save(NamedTuple):
    store: str  # the identity of the store that reads it
    last: SyncState | None = None  # the file as it was last read or written here
    committed: bool = False  # whether git has it as it is, so that git may have put it there
    copy: str = ""  # tells this host's board from others of the same store, whose edits are none of its past
    age: float | None = None  # the seconds since it was saved, if so few that more may be typed
    ancestry: "Ancestry | None" = None  # for another store's board
    snapshot: Snapshot | None = None  # of a large board


class Reading(NamedTuple):
    """What came of reading a save."""

    notices: list[str]  # the new ones
    half_typed: list[str]  # what will get a notice, unless more typing mends it
    changed: bool  # whether it changed a task, a plan or a route
    behind: bool  # whether the file lacks something that the store has
