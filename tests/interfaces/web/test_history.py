"""Back, Forward and reload in the middle of a form, while another process changes the tasks."""

import pytest
from playwright.sync_api import TimeoutError as NotYet
from playwright.sync_api import expect


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def back(page, meanwhile):
    page.get_by_role("link", name="Graph", exact=True).click()
    page.wait_for_url("**/graph")
    meanwhile()
    page.go_back()


def forward(page, meanwhile):
    page.go_back()
    meanwhile()
    page.go_forward()


def reload(page, meanwhile):
    meanwhile()
    page.reload()


@pytest.fixture(params=[back, forward, reload])
def leave(request):
    return request.param


def test_ticks_stay_with_their_tasks_and_a_deletion_is_asked_for_and_undone(tracker, project, visit, leave):
    tracker.add_many([{"title": title} for title in "abcdefg"])
    page = visit(project, "/tasks")
    for title in "cde":
        page.get_by_label(f"Tick {title}", exact=True).check()
    page.get_by_label("What to do").select_option("delete")
    leave(page, lambda: [tracker.complete(title) for title in "ab"])
    expect(page.locator("#ticked")).to_have_text("3 ticked")
    press(page, "Apply to ticked tasks")
    expect(page.locator("#many .problem")).to_have_text("Delete 3 tasks? 'c', 'd', 'e'")
    assert len(tracker.list("all")) == 7
    press(page, "Yes, delete them")
    expect(page.locator("tbody .task")).to_have_text(["f", "g"])
    press(page, "Restore")
    expect(page.locator("tbody .task")).to_have_text(list("cdefg"))
    expect(page.locator("#many")).to_be_hidden()

    page.get_by_label("Tags", exact=True).fill("never applied")
    leave(page, lambda: None)
    expect(page.get_by_label("Tags", exact=True)).to_have_value("")


def test_no_button_can_be_pressed_before_the_script_that_sends_its_form(tracker, project, visit):
    task, page, held = tracker.add("a"), visit(project), []
    page.route("**/forms.js", lambda route: held.append(route))  # noqa: PLW0108
    page.goto(f"/tasks/{task.id}/edit", wait_until="commit")
    save = page.get_by_role("button", name="Save", exact=True)
    expect(page.get_by_label("Description")).to_be_attached()
    with pytest.raises(NotYet):
        save.click(timeout=1_000)
    while not held:
        page.wait_for_timeout(50)
    held[0].continue_()
    page.wait_for_load_state()
    page.get_by_label("Description").fill("Mine")
    save.click()
    expect(page.locator("#text-Description")).to_contain_text("Mine")


def test_an_edit_names_every_clash_and_overwrites_only_what_was_shown(tracker, project, visit, leave):
    page = visit(project, f"/tasks/{tracker.add('a').id}/edit")
    for label, text in (("Description", "Mine"), ("Tags", "mine")):
        page.get_by_label(label).fill(text)
    leave(page, lambda: tracker.edit("a", description="Theirs", tags="theirs", priority=0))
    expect(page.get_by_label("Priority")).to_have_value("0")
    press(page, "Save")
    expect(page.locator(".clash")).to_contain_text(["Theirs", "theirs"])
    expect(page.locator(".problem")).to_be_in_viewport()
    press(page.locator(".clash", has_text="now: theirs").last, "Take that")
    tracker.edit("a", description="Theirs again")
    press(page, "Save mine in its place")
    expect(page.locator(".clash")).to_contain_text(["Theirs again"])
    press(page, "Save mine in its place")
    expect(page.locator("#text-Description")).to_contain_text("Mine")
    assert (tracker.get("a").tags, tracker.get("a").priority) == (("theirs",), 0)


def test_words_for_a_task_stay_bound_to_how_it_stood(tracker, project, visit, leave):
    task = tracker.add("a", status="blocked", blocked_reason="Use tabs?").id

    def ask(question):
        return lambda: [tracker.reopen("a"), tracker.block("a", question)]

    page = visit(project, "/?since=1d")
    for path, label, button in (
        ("/", "Answer", "Answer"),
        (f"/tasks/{task}", "Comment, reason", "Cancel task"),
    ):
        page.goto(path)
        page.get_by_label(label).fill("Yes")
        leave(page, ask(f"Drop {button}?"))
        expect(page.get_by_label(label)).to_have_value("Yes")
        press(page, button)
        expect(page.locator(".problem")).to_contain_text(f"Drop {button}?")
        assert tracker.get("a").state == "blocked"

    for path, label in (("/new-task", "Title"), ("/new-plan", "Text"), ("/agents", "Cost limit")):
        page.goto(path)
        page.get_by_label(label).fill("5")
        leave(page, ask(path))
        expect(page.get_by_label(label)).to_have_value("5")


def test_a_verdict_stays_bound_to_the_work_that_was_read(shop, visit, leave):
    task = shop.tracker().get("Cache the dependencies in CI").id
    page = visit(shop, f"/tasks/{task}/review")
    page.get_by_label("Your reason").fill("Fine by me")

    def rework():
        shop.run("reject", task, "Longer")
        shop.run("dispatch", "--agent", "builder", "--name", task)

    leave(page, rework)
    page.locator("#approve").click()
    expect(page.locator("#verdict .problem")).to_contain_text("Read it again")
    assert shop.json("show", task)["submission"]["state"] == "review"
    page.locator("#approve").click()
    expect(page.locator("#toasts")).to_contain_text("Approved")
