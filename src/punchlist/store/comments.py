"""Queries on comments."""

from ..model.comment import Comment
from .database import SpaceQueries


class Comments(SpaceQueries):
    def next_id(self) -> int:
        return self._next_id("comments")

    def insert(self, comment: Comment) -> None:
        self._insert("comments", comment)

    def all(self) -> list[Comment]:
        return self._select("")

    def of_task(self, task_id: str) -> list[Comment]:
        return self._select("AND task = ?", task_id)

    def _select(self, clause: str, *parameters: object) -> list[Comment]:
        sql = f"SELECT id, task, author, at, text, path, line, own, deleted FROM comments WHERE space = ? {clause}"
        return [Comment(*row) for row in sorted(self._sql.rows(sql, (self._space, *parameters)))]
