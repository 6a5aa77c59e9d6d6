"""Reading the tables of any Markdown file as tasks to import."""

from ..board.document import Document
from ..board.table import split
from ..formats.source import Source
from ..model.errors import InvalidInput, quote
from ..store.tasks import Where
from ..tracker import routes, transactions
from ..tracker.context import Context
from ..tracker.importing import as_source
from ..tracker.unit_of_work import UnitOfWork
from .reader import read_edits
from .save import Save


def read_markdown(context: Context, text: str, name: str) -> Source:
    return transactions.in_scratch_store(context, lambda scratch: _adopt(scratch, text, name))


def _adopt(scratch: UnitOfWork, text: str, name: str) -> Source:
    """Adopt the file in an empty store, so that it is read just as a board is."""
    document = Document(text, name, any_table=True)
    if not document.tables():
        raise InvalidInput("invalid_import", f"{name} has no table with a column named Task, Title or Name.")
    notices = read_edits(scratch, document, Save("")).notices
    source = as_source("Markdown", scratch.tasks.page(Where(), "age"))
    source.plans, source.routes = scratch.plans.all(), routes.current(scratch)
    for notice in notices:
        source.lose(notice)
    for table in document.tables():
        for field, header in zip(table.fields, split(table.header.text), strict=True):
            if not field:
                source.lose(f"The column {quote(header)}.")
    return source
