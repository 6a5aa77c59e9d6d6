import pytest


def pytest_collection_modifyitems(items):
    """The API repeats each notice as a warning. These tests read the notices on the board."""
    for item in items:
        if item.path.parent.name == "board":
            item.add_marker(pytest.mark.filterwarnings("ignore::UserWarning"))


@pytest.fixture
def three(tracker):
    tracker.add_many({"title": title} for title in ("lexer", "parser", "docs"))
    return tracker
