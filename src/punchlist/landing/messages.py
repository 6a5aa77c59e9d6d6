"""The message of the commit that lands."""

import re
from collections.abc import Sequence

from ..model.forge import without_closing_words
from ..model.submission import Flag, Submission
from ..model.task import Task
from ..system.masking import scrubbed

_LONGEST = 20_000  # characters
_MOST_SUBJECTS = 50
_TRAILERS = r"\n\n([\w-]+: .+\n?)+\Z"


def with_message(
    offer: Submission,
    task: Task,
    note: str,
    commits: Sequence[str],
    earlier: Submission | None,
    *,
    is_whole: bool,
) -> Submission:
    """The agent's own message if it made one commit, and else the title with its `note` for a reader.

    `commits` are the messages of this run's, and `is_whole` says that no earlier work stands under them.
    A commit that only mends earlier work does not describe the whole, unless a hook has asked for a new message.
    """
    was_refused = earlier and Flag.COMMIT_HOOK in earlier.flags
    subjects = tuple(scrubbed(message).partition("\n")[0][:200] for message in commits[:_MOST_SUBJECTS])
    if len(commits) == 1 and (is_whole or was_refused) and (own := scrubbed(commits[0]).strip()):
        return offer._replace(message=own[:_LONGEST], has_own_message=True, subjects=subjects)
    if earlier and earlier.has_own_message and not is_whole:
        return offer._replace(message=earlier.message, has_own_message=True, subjects=subjects)
    return offer._replace(message=_composed(task.title, note, subjects), subjects=subjects)


def of(submission: Submission, task: Task) -> str:
    """With our trailers."""
    if submission.reverts:
        text = _composed(f'Revert "{task.title}"', submission.note, submission.subjects)
        trailers = {"Reverted-By": submission.agent, "Reverts": task.id}
    else:
        text = submission.message or _composed(task.title, "", submission.subjects)
        flags, judge = ", ".join(submission.flags), submission.judge or ""
        trailers = {
            "Agent": submission.agent,
            "Evidence": submission.level,
            "Flags": flags,
            "Approved-By": judge,
            "Task": task.id,
        }
    # Quoted, a line of the agent's cannot pass for one of our trailers.
    text = re.sub(r"(?m)^(?=.*Punchlist-)", "> ", text)
    lines = "\n".join(
        f"Punchlist-{key}: {' '.join(value.split())}" for key, value in trailers.items() if value
    )
    return without_closing_words(text + ("\n" if re.search(_TRAILERS, text) else "\n\n") + lines)


def _composed(title: str, note: str, subjects: Sequence[str]) -> str:
    steps = "\n".join(f"- {subject}" for subject in subjects if subject)
    parts = " ".join(scrubbed(title).split())[:200], scrubbed(note).strip()[:_LONGEST], steps
    return "\n\n".join(filter(None, parts))
