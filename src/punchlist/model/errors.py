"""Every error that Punchlist reports. A code means the same through every interface."""

from collections.abc import Iterable
from enum import StrEnum


class Code(StrEnum):
    ACTOR_BUSY = "actor_busy"
    ALREADY_CLAIMED = "already_claimed"
    ALREADY_DONE = "already_done"
    AMBIGUOUS = "ambiguous"
    BLOCKED = "blocked"
    BLOCKED_REASON_REQUIRED = "blocked_reason_required"
    BOARD_UNREADABLE = "board_unreadable"
    BRANCH_CHECKED_OUT = "branch_checked_out"
    CANNOT_LISTEN = "cannot_listen"
    CANNOT_REVERT = "cannot_revert"
    CANNOT_TAKE_IN = "cannot_take_in"
    CANNOT_WORK = "cannot_work"
    CHANGED_MEANWHILE = "changed_meanwhile"
    CHECK_FAILED = "check_failed"
    CHECK_LOCKED = "check_locked"
    CHECK_REQUIRED = "check_required"
    CLAIM_LOST = "claim_lost"
    CLAIM_REQUIRED = "claim_required"
    DEPENDENCY_CONFLICT = "dependency_conflict"
    DEPENDENCY_CYCLE = "dependency_cycle"
    DEPENDENT_STARTED = "dependent_started"
    DISK_FULL = "disk_full"
    DUPLICATE_PLAN = "duplicate_plan"
    DUPLICATE_TITLE = "duplicate_title"
    FORGE_FAILED = "forge_failed"
    GIT_FAILED = "git_failed"
    HAS_DEPENDENTS = "has_dependents"
    INTERNAL_ERROR = "internal_error"
    INVALID_ARGUMENTS = "invalid_arguments"
    INVALID_BLOCKER = "invalid_blocker"
    INVALID_DRAFT = "invalid_draft"
    INVALID_FILE = "invalid_file"
    INVALID_IMPORT = "invalid_import"
    INVALID_INPUT = "invalid_input"
    INVALID_PATTERN = "invalid_pattern"
    INVALID_RESULT = "invalid_result"
    INVALID_SETTINGS = "invalid_settings"
    INVALID_TAGS = "invalid_tags"
    INVALID_WORKSPACE = "invalid_workspace"
    IO_ERROR = "io_error"
    LIMIT_EXCEEDED = "limit_exceeded"
    MERGE_CONFLICT = "merge_conflict"
    MODEL_FAILED = "model_failed"
    NEW_COMMENTS = "new_comments"
    NO_COMMITS = "no_commits"
    NO_FORGE = "no_forge"
    NO_MODEL = "no_model"
    NO_PROJECT = "no_project"
    NO_REMOTE = "no_remote"
    NO_REPOSITORY = "no_repository"
    NO_SANDBOX = "no_sandbox"
    NO_TERMINAL = "no_terminal"
    NO_TOKEN = "no_token"
    NOT_A_PERSON = "not_a_person"
    NOT_A_REVIEWER = "not_a_reviewer"
    NOT_CLAIMED = "not_claimed"
    NOT_CLOSED = "not_closed"
    NOT_CONFIRMED = "not_confirmed"
    NOT_FOUND = "not_found"
    NOT_IN_REVIEW = "not_in_review"
    NOT_LANDED = "not_landed"
    NOT_OWNER = "not_owner"
    NOT_READY = "not_ready"
    NOT_RUNNING = "not_running"
    NOTHING_READY = "nothing_ready"
    PATHS_BUSY = "paths_busy"
    PAUSED = "paused"
    PLAN_CLOSED = "plan_closed"
    PLAN_UNFINISHED = "plan_unfinished"
    PRIORITY_GATE = "priority_gate"
    PROOF_NOT_FOUND = "proof_not_found"
    PROOF_REQUIRED = "proof_required"
    READ_ONLY = "read_only"
    REPEATING_BLOCKER = "repeating_blocker"
    REQUEST_UNCLEAR = "request_unclear"
    RESULT_REQUIRED = "result_required"
    SECOND_HOST = "second_host"
    SELF_DEPENDENCY = "self_dependency"
    SETUP_FAILED = "setup_failed"
    STOPPED = "stopped"
    STORE_BUSY = "store_busy"
    STORE_DAMAGED = "store_damaged"
    STORE_TOO_NEW = "store_too_new"
    STORE_UNAVAILABLE = "store_unavailable"
    TASK_CHANGED = "task_changed"
    TERMINAL_TASK = "terminal_task"
    UNKNOWN_AGENT = "unknown_agent"
    UNKNOWN_CHECK = "unknown_check"
    UNKNOWN_DEPENDENCY = "unknown_dependency"
    UNKNOWN_TOOL = "unknown_tool"
    UNLANDED_WORK = "unlanded_work"
    UNTESTED = "untested"
    USAGE = "usage"
    WORK_CHANGED = "work_changed"


class PunchlistError(Exception):
    """An error with a stable `code` for programs and a `message` for people."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class Refused(PunchlistError):
    """The request was turned down, and nothing was changed."""


class InvalidInput(Refused):
    """A value is malformed or past a limit."""


class NotFound(Refused):
    """A reference names nothing."""


class CheckFailed(Refused):
    """The task's check ran and did not pass."""

    cause = ""  # the message without the task's name and the advice, for a run's record
    exit_code: int | None = None


class StoreError(PunchlistError):
    """The store or the board cannot be used."""


def invalid(message: str) -> InvalidInput:
    return InvalidInput(Code.INVALID_INPUT, message)


def past_limit(message: str) -> InvalidInput:
    return InvalidInput(Code.LIMIT_EXCEEDED, message)


def quote(text: object, width: int = 60) -> str:
    """Someone's text for use in a message: short, on one line, with control codes spelled out."""
    shown = str(text)
    return repr(shown if len(shown) <= width else shown[: width - 1] + "…")


def some(names: Iterable[str], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    listed = list(names)
    rest = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def suggestion(word: str, known: Iterable[str], likeness: float = 0.6) -> str:
    """A sentence that offers the nearest known word, or nothing."""
    import difflib

    nearest = difflib.get_close_matches(word, list(known), n=1, cutoff=likeness)
    return f" Did you mean {quote(nearest[0])}?" if nearest else ""
