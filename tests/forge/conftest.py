import pytest

from support import github_stub


@pytest.fixture
def stub(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with github_stub.serving() as made:
        yield made
