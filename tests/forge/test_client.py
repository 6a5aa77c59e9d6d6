import time

import pytest

from punchlist.config.schema import ForgeSettings
from punchlist.forge.client import Client
from support.project import refused

TOKEN = "ghp_secret_value"


class Waits(list):
    """In the place of the event that cancels a call, so that no test waits."""

    def is_set(self):
        return False

    def wait(self, seconds):
        self.append(seconds)
        return False


@pytest.fixture
def waits():
    return Waits()


@pytest.fixture
def client(stub, tmp_path, waits):
    made = Client(ForgeSettings("github", stub.url, "o/r"), TOKEN, str(tmp_path), lambda _: None, waits)
    yield made
    made.close()


def following(stub):
    return {"Link": f'<{stub.url}/repos/o/r/issues?page=2>; rel="next"'}


def test_every_page_is_read_and_one_that_is_unchanged_is_not_sent_again(stub, client):
    stub.answers["/issues"] = [(200, {"ETag": '"a"', **following(stub)}, [1])]
    stub.answers["/issues?page=2"] = [(200, {"ETag": '"b"'}, [2])]
    assert client.all("/issues") == client.all("/issues") == [1, 2]
    assert [status for _, _, status in stub.requests] == [200, 200, 304, 304]


def test_a_page_that_appears_after_a_full_one_is_found(stub, client):
    full = list(range(100))
    stub.answers["/issues"] = [(200, {"ETag": '"a"'}, full), (200, {"ETag": '"a"', **following(stub)}, full)]
    stub.answers["/issues?page=2"] = [(200, {}, [100])]
    assert [len(client.all("/issues")) for _ in range(2)] == [100, 101]


def test_the_primary_limit_is_waited_out_until_its_reset(stub, client, waits):
    headers = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + 3000)}
    stub.answers["/pulls"] = [(403, headers, {}), (201, {}, {"number": 1})]
    assert client.send("POST", "/pulls", {}) == {"number": 1}
    assert waits == [pytest.approx(3000, abs=400)]


def test_a_secondary_limit_is_waited_out_as_told_or_ever_longer(stub, client, waits):
    silent = (403, {}, {"message": "You have exceeded a secondary rate limit"})
    stub.answers["/x"] = [(429, {"Retry-After": "7"}, {}), silent]
    with refused("forge_failed", "rate limit is reached"):
        client.get("/x")
    assert waits == [7, 120, 240]


def test_a_server_error_repeats_a_read_and_never_a_post(stub, client):
    stub.answers["/pulls"] = [(502, {}, {}), (200, {}, []), (502, {}, {})]
    assert client.get("/pulls") == []
    with refused("forge_failed", "HTTP 502"):
        client.send("POST", "/pulls", {})
    assert [method for method, _, _ in stub.requests] == ["GET", "GET", "POST"]


@pytest.mark.parametrize(
    ("status", "cause"), [(401, "was refused"), (403, "may not do"), (404, "cannot see it")]
)
def test_an_error_names_its_cause_and_not_the_token(stub, client, status, cause):
    stub.answers["/x"] = [(status, {}, {"message": f"About {TOKEN}"})]
    with refused("forge_failed", rf"{cause}.*About \*\*\*"):
        client.get("/x")
