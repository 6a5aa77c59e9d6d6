"""Queries on whole spaces. A space is a workspace or a session."""

from .database import SpaceQueries

_TABLES = (
    *("tasks", "links", "tags", "history", "plans", "notices", "readings"),
    *("runs", "submissions", "stage_visits", "comments", "routes", "imports", "alerts"),
    *(
        "pull_requests",
        "issues",
        "findings",
        "check_runs",
        "acceptance_tests",
        "streaks",
        "retry_budgets",
        "reserved_files",
    ),
)


class Spaces(SpaceQueries):
    def all(self) -> list[tuple[str, int, str]]:
        """Every space in the store, with its number of tasks and the time of its last change."""
        return self._sql.rows(
            "SELECT space, (SELECT count(*) FROM tasks WHERE tasks.space = history.space), max(at) "
            "FROM history GROUP BY space ORDER BY space"
        )

    def names(self) -> list[str]:
        """Steps through the index from one space to the next, and so reads no history."""
        following = "SELECT min(space) FROM history WHERE space > ?"
        names = [""]
        while name := self._sql.rows(following, names[-1:])[0][0]:
            names.append(name)
        return names[1:]

    def drop(self) -> None:
        """Remove the space with its history."""
        for table in _TABLES:
            self._sql.run(f"DELETE FROM {table} WHERE space = ?", (self._space,))
