"""The inbox as the morning's report, and a review that leads with the evidence."""

import json
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from support.queued_work import Queue
from support.shop import ADDS, HONEST, ITS_TEST, Shop, append


def press(scope, name):
    scope.get_by_role("button", name=name).click()


def test_landed_work_is_read_least_proven_first_and_merged_as_it_was_shown(project, visit):
    shop = Shop(project, files={".gitignore": "__pycache__/\n.pytest_cache/\nAGENT_TASKS.md\n"})
    spare = append("shop.py", "\ndef spare():\n    return 7\n") + append("a.lock", "x\n")
    shop.add(
        "proven", HONEST + spare + "finish --met '1: test_discount'", acceptance="- Takes it off\n- Is quick"
    )
    shop.add("tidy", append("other.py", "LIMIT = 3\n") + "finish --no-test 'Nothing uses it yet.'")
    shop.dispatch()
    page = visit(project)
    expect(page.locator("#inbox h1")).to_contain_text(["Needs you", "Read before", "Proven", "Merge"])
    expect(page.locator("#to-read")).to_contain_text("Nothing uses it yet.")
    page.locator("#proven a").click()
    expect(page.locator("#evidence")).to_contain_text("tests/test_discount.py::test_discount")
    expect(page.locator("#criteria .chip")).to_have_text(["shown", "unverified"])
    expect(page.locator(".file > summary .mono")).to_have_text(
        ["shop.py", "tests/test_discount.py", "a.lock"]
    )
    expect(page.locator(".file:not([open])")).to_contain_text("generated")
    expect(page.locator(".mark")).to_have_text("No test notices if spare is emptied.")
    expect(page.locator(".row.marked")).to_have_text(["def spare():", "    return 7"])

    page.go_back()
    expect(page.locator("#merging")).to_be_visible()
    project.git("commit", "--allow-empty", "-m", "Mine")
    page.reload()
    press(page, "Check it beside my commits")
    press(page, "Merge into my checkout")
    expect(page.locator("#merging")).to_have_count(0)
    assert project.git("rev-parse", "HEAD") == project.git("rev-parse", "punchlist/landed")


def test_a_dispute_and_an_escalation_are_read_and_decided(project, visit):
    shop = Shop(project, settings='escalate = "t"\n[review]\ntester = "t"\n')
    wrong = append("tests/test_hidden.py", ITS_TEST.replace("8.5", "9"))
    shop.add("a", "echo 'I gave up' >&2; exit 1", ADDS + "finish --dispute 'It is 8.5.'", tester=[wrong])
    shop.dispatch()
    page = visit(project)
    expect(page.locator(".need")).not_to_contain_text("punchlist")
    page.get_by_role("link", name="Read the work").click()
    expect(page.locator("#evidence")).to_contain_text("t disputes them: It is 8.5.")
    expect(page.locator("#tester")).to_contain_text("== 9")
    expect(page.locator("#escalation")).to_contain_text("w, attempt")
    press(page, "Approve without the tester's tests")
    expect(page.locator("#to-read")).to_contain_text("acceptance fails")


def test_rework_shows_what_was_asked_and_what_has_changed_and_a_deleted_line_is_quoted(shop, visit):
    task = shop.tracker().get("Add discount codes").id
    page = visit(shop, f"/tasks/{task}/review")
    expect(page.locator(".mark", has_text="is now gone")).to_be_visible()
    page.locator(".row.deleted", has_text="round(sum").click(position={"x": 20, "y": 8})
    page.keyboard.type("Keep this")
    page.reload()
    page.get_by_label("Comment on this line").focus()
    page.keyboard.press("Control+Enter")
    expect(page.locator(".rows:has(+ div.remark-on-line) .row").last).to_contain_text("round(sum")
    page.locator("#reject").click()
    expect(page.locator("h1")).to_contain_text("Cache")
    shop.write("test_prices.py", "# Mine\n" + shop.read("test_prices.py"))
    shop.git("commit", "-m", "Mine", "test_prices.py")
    shop.run("dispatch", "--agent", "builder", "--name", task)
    [comment] = shop.json("show", task)["comments"]
    assert (comment["line"], comment["deleted"]) == (2, "    return round(sum(prices), 2)")
    page.goto(f"/tasks/{task}/review")
    expect(page.locator("#asked")).to_contain_text("the deleted line 2 of shop/prices.py, `return round(sum")
    page.get_by_role("link", name="What changed since you looked").click()
    expect(page.locator(".row.added")).to_have_count(1)


def test_work_that_nobody_lands_is_a_need_and_an_approval_that_conflicts_says_so(project, visit):
    project.write(".gitignore", "AGENT_TASKS.md\n")
    queue = Queue(project, settings='[review]\nwhen = "always"\n')
    for title in "ab":
        queue.submit(title, files={"same.work": title})
    page = visit(project)
    press(page, "Land it")
    for title, landed in (("a", 1), ("b", 1)):
        press(page.locator(".need", has=page.get_by_role("link", name=title, exact=True)), "Approve")
        expect(page.locator(".landed")).to_have_count(landed)
    expect(page.locator("#needs")).to_contain_text("You approved b, but it did not land")
    assert "Approved, and then sent back" in project.run("status").stdout


def test_the_last_visit_is_the_projects_own(project, tracker, visit):
    tracker.complete(tracker.add("a").id)
    left = (datetime.now(UTC) - timedelta(hours=9)).strftime("%Y-%m-%dT%H:%M:%S.000Z")
    project.write(".punchlist/AGENT_TASKS.visit", json.dumps([left, None]))
    for _ in range(2):
        expect(visit(project).locator("#happened time")).to_have_attribute("datetime", left)
