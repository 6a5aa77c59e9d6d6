"""The inbox's buttons open pull requests. The forms are posted as the page has them, with no browser."""

import json
import re

import httpx2
import pytest


@pytest.mark.parametrize(("button", "count"), [({}, 1), ({"each": "1"}, 2)])
def test_landed_work_is_offered_whole_or_task_by_task(project, tracker, on_gitea, button, count):
    tracker.add_many([{"title": "a"}, {"title": "b"}])
    project.run("dispatch", "--agent", "dev", "--worktrees")
    address = httpx2.URL(json.loads(project.start("web", "--no-open", "--json").stdout.readline())["url"])
    origin = f"http://{address.netloc.decode()}"
    with httpx2.Client(
        base_url=origin, headers={"Origin": origin}, follow_redirects=True, timeout=120
    ) as page:
        form = dict(re.findall(r'name="(branch|tip)" value="(.*?)"', page.get(address).text))
        page.post("/pull-requests", data=form | button).raise_for_status()
        shown = page.get("/").text
    pulls = on_gitea.call("GET", "/pulls")
    assert [pull["html_url"] in shown for pull in pulls] == [True] * count
