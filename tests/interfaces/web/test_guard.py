import httpx2
import pytest


@pytest.fixture
def client(project, serve):
    project.run("add", "a")
    _, url = serve(project, "--allow-host", "tasks.example.com")
    with httpx2.Client(base_url=url.partition("/?")[0], trust_env=False, timeout=60) as made:
        assert [made.get(path).status_code for path in ("/", "/?secret=wrong", "/static/main.js")] == [
            401
        ] * 3
        signed_in = made.get(url)
        assert signed_in.headers["location"] == "/"
        assert {"httponly", "samesite=strict"} <= set(signed_in.headers["set-cookie"].lower().split("; "))
        yield made


def test_only_our_own_pages_under_our_own_names_can_act(client, tracker):
    def cancel(method="POST", **headers):
        return client.request(method, "/tasks/a/do/cancel", headers=headers).status_code

    own = str(client.base_url).rstrip("/")
    assert cancel() == cancel(origin="null") == cancel(origin="http://127.0.0.1:1") == 403
    assert cancel(origin="http://other.example.com", host="other.example.com") == 421
    assert cancel("GET", origin=own) == 405
    assert tracker.get("a").state == "open"
    assert cancel(origin="https://tasks.example.com", host="tasks.example.com") == 200
    assert tracker.get("a").state == "cancelled"
    policy = client.get("/").headers["content-security-policy"]
    assert ("default-src 'none'" in policy, "unsafe" in policy) == (True, False)


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/tasks/T-NOSUCH", 404),
        ("/nothing", 404),
        ("/tasks?offset=x", 422),
        ("/tasks?tags=(", 422),
        ("/runs/99", 404),
    ],
)
def test_a_wrong_address_gets_a_page_that_says_why(client, path, status):
    answer = client.get(path)
    assert (answer.status_code, "<main" in answer.text) == (status, True)
