from playwright.sync_api import expect

from support.project import eventually


def press(scope, name):
    scope.get_by_role("button", name=name).click()


def test_the_inbox_is_worked_off_in_place(shop, visit):
    page, tracker = visit(shop), shop.tracker()

    def need(title):
        return page.locator(".need", has=page.get_by_role("link", name=title))

    press(need("Take card payments"), "Answer")
    expect(need("Take card payments").locator(".problem")).to_contain_text("Type an answer")
    expect(need("Take card payments")).to_contain_text("holds up 4 tasks")
    need("Take card payments").get_by_label("Answer").fill("Stripe")
    for title, button in {
        "Take card payments": "Answer",
        "Export orders": "Try again",
        "Normalise postcodes": "Approve",
        "gift card's balance": "Go on without it",
        "Cache the dependencies": "Approve",
    }.items():
        press(need(title), button)
        expect(need(title)).to_have_count(0)
    assert "Stripe" in tracker.get("Take card payments").notes
    assert all(tracker.get(title).ready for title in ("Export orders as CSV", "Normalise postcodes"))
    eventually(lambda: tracker.get("Cache the dependencies in CI").state == "done")
    shop.write("AGENT_TASKS.md", shop.read().replace("price` | 2 |", "price` | soon |"))
    press(page.locator(".need", has_text="soon"), "Dismiss")
    expect(page.locator(".need")).to_have_count(1)


def test_work_is_commented_on_rejected_and_approved_by_keyboard(shop, visit):
    tracker = shop.tracker()
    cheat, other = tracker.get("Add discount codes").id, tracker.get("Cache the dependencies in CI").id
    page = visit(shop, f"/tasks/{cheat}/review")
    expect(page.locator("main")).to_contain_text("Totals keep their cents")
    expect(page.locator("#evidence .warning", has_text="old tests fail").first).to_be_visible()
    page.keyboard.type("nnc")
    page.keyboard.type("Do not skip it")
    page.keyboard.press("Control+Enter")
    expect(page.locator("div.remark-on-line")).to_contain_text("Do not skip it")
    page.keyboard.press("r")
    page.keyboard.press("Control+Enter")
    page.wait_for_url(f"**/{other}/review")
    [comment] = shop.json("show", cheat)["comments"]
    assert (comment["path"], tracker.get(cheat).ready) == ("test_prices.py", True)
    page.keyboard.press("a")
    expect(page.locator("h1").first).to_contain_text("Needs you")
    eventually(lambda: tracker.get(other).state == "done")
    page.go_back()
    expect(page.locator("h1")).to_contain_text("landed")
    page.get_by_label("Your reason").fill("Too slow")
    press(page, "Reject")
    expect(page.locator("#rejection")).to_be_visible()
    press(page.locator("#verdict"), "Revert")
    expect(page.locator("h1")).to_contain_text("reverted")
    assert ".github" not in shop.git("ls-tree", "--name-only", "punchlist/landed")


def test_an_approval_is_for_the_work_that_was_seen(shop, visit):
    task = shop.tracker().get("Add discount codes").id
    page = visit(shop, f"/tasks/{task}/review")
    page.get_by_label("Your reason").fill("Fine by me")
    shop.run("reject", task, "Keep the test")
    shop.write("punchlist.toml", shop.read("punchlist.toml").replace('"flagged"', '"always"'))
    shop.run("dispatch", "--agent", "builder", "--name", task)
    expect(page.locator("#diff")).to_contain_text("/ 100, 2)")
    press(page, "Approve")
    expect(page.locator("#verdict .problem")).to_be_visible()
    expect(page.get_by_label("Your reason")).to_have_value("Fine by me")
    assert shop.json("show", task)["submission"]["state"] == "review"


def test_a_rejection_of_waiting_work_is_refused_once_it_has_landed(shop, visit):
    task = shop.tracker().get("Cache the dependencies in CI").id
    page = visit(shop, f"/tasks/{task}/review")
    page.get_by_label("Your reason").fill("Too slow")
    shop.run("approve", task)
    press(page, "Reject")
    expect(page.locator("#verdict .problem")).to_contain_text("landed meanwhile")
    assert shop.tracker().get(task).state == "done"


def test_an_answer_is_for_the_question_that_was_seen(project, tracker, visit):
    tracker.add("a", status="blocked", blocked_reason="Use tabs?")
    page = visit(project)
    page.get_by_label("Answer").fill("Yes")
    tracker.reopen("a")
    tracker.block("a", "Drop the database?")
    press(page, "Answer")
    expect(page.locator(".problem")).to_contain_text("Drop the database?")
    assert tracker.get("a").state == "blocked"
    press(page, "Answer")
    expect(page.locator("main")).to_contain_text("Nothing needs you")


def test_a_comment_that_is_still_being_typed_goes_with_the_verdict(shop, visit):
    task = shop.tracker().get("Add discount codes").id
    page = visit(shop, f"/tasks/{task}/review")
    page.keyboard.type("jcKeep the cents")
    press(page, "Reject")
    expect(page.locator("h1")).to_contain_text("Cache the dependencies")
    assert [each["text"] for each in shop.json("show", task)["comments"]] == ["Keep the cents"]
