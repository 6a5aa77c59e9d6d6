"""What holds for every screen."""

import pytest
from playwright.sync_api import expect

from support.agents import agent
from support.project import REPOSITORY

SHOTS = REPOSITORY / ".cache/screenshots"
MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"


def screens(task):
    return {
        "inbox": "/",
        "review": f"/tasks/{task}/review",
        "board": "/board",
        "list": "/tasks?view=all",
        "task": f"/tasks/{task}",
        "edit": f"/tasks/{task}/edit",
        "agents": "/agents",
        "run": "/runs/1",
        "graph": "/graph",
        "new-plan": "/new-plan",
    }


@pytest.mark.parametrize(
    ("width", "scheme"), [(1280, "light"), (1280, "dark"), (390, "light"), (390, "dark")]
)
def test_each_screen_is_accessible_and_fits_the_window(shop, visit, width, scheme):
    page = visit(shop, viewport={"width": width, "height": 800}, color_scheme=scheme)
    axe, faults = (REPOSITORY / ".cache/web/node_modules/axe-core/axe.min.js").read_text(), []
    for name, path in screens(shop.tracker().get("Add discount codes").id).items():
        assert page.goto(path).ok
        if name == "review":
            page.locator(
                ".file"
            ).first.scroll_into_view_if_needed()  # a diff is coloured as it comes into view
            page.locator(".row code span").first.wait_for()
            page.evaluate("scrollTo(0, 0)")
        page.screenshot(path=SHOTS / f"web-{name}-{width}-{scheme}.png")
        page.evaluate(axe)
        found = page.evaluate("axe.run({preload: false})")["violations"]
        faults += [(name, each["id"], each["nodes"][0]["html"]) for each in found]
        if page.evaluate("document.documentElement.scrollWidth") > width:
            faults.append((name, "too wide"))
    assert faults == []


def test_text_stays_text(project, tracker, visit):
    writes = f"Path({MARKUP.replace('/', '')!r} + '.html').write_text({MARKUP!r}); print({MARKUP!r})"
    project.configure('[review]\nwhen = "always"\n' + agent(project, "dev", writes))
    project.commit()
    links = "[a](javascript:alert(3)) ![b](http://127.0.0.1:9/b.png)"
    task = tracker.add(MARKUP, description=f"{MARKUP} {links}", acceptance=MARKUP, tags=[MARKUP]).id
    project.run("dispatch", "--agent", "dev")
    project.run("comment", task, MARKUP)
    page = visit(project)
    for name, path in screens(task).items():
        page.goto(path)
        if name == "review":
            page.locator(
                ".file"
            ).first.scroll_into_view_if_needed()  # a diff is coloured as it comes into view
            page.locator(".row code span").first.wait_for()
            page.evaluate("scrollTo(0, 0)")
        assert page.locator("main :is(img, script, a[href^=javascript])").count() == 0
        assert name == "new-plan" or "&lt;img src=x" in page.content()


def test_anothers_change_shows_and_leaves_the_typing_alone(shop, visit):
    page = visit(shop)
    answer = page.get_by_label("Answer")
    answer.press_sequentially("Stri")
    shop.run("block", "Sort by price", "Which order?")
    expect(page.locator("main")).to_contain_text("Which order?")
    page.keyboard.type("pe")
    expect(page.locator(".need", has_text="Which payment").get_by_label("Answer")).to_have_value("Stripe")


def test_a_lost_connection_is_shown_and_heals(project, visit):
    page = visit(project)
    expect(page.locator("main")).to_contain_text("There are no tasks yet")
    page.context.set_offline(True)
    expect(page.locator("#offline")).to_contain_text("connection is lost")
    project.run("add", "a", "--status", "blocked")
    page.context.set_offline(False)
    expect(page.locator("#offline")).to_be_hidden()
    expect(page.locator("main")).to_contain_text("Needs you")


def test_workspaces_on_postgresql_keep_apart(postgres, tmp_path, visit):
    with postgres.new_project(tmp_path / "shared") as project:
        project.run("add", "Here")
        project.run("--workspace", "other", "add", "There")
        page = visit(project, "/tasks?workspace=other")
        page.get_by_role("link", name="There").click()
        page.wait_for_url("**/tasks/T-*")
        page.get_by_role("button", name="Cancel task").click()
        expect(page.locator("h1")).to_contain_text("cancelled")
        page.get_by_role("link", name="Board").click()
        assert "Here" not in page.locator("main").inner_text()
