from playwright.sync_api import expect

from support.agents import agent
from support.project import eventually


def test_a_dispatch_is_started_watched_steered_and_stopped(project, tracker, visit):
    says = "print('Heard' if 'Use tabs' in prompt else 'Reading', flush=True); time.sleep(300)"
    project.configure(agent(project, "dev", says))
    project.commit()
    tracker.add("a")
    page = visit(project, "/agents")

    def press(name):
        page.get_by_role("button", name=name, exact=True).first.click()

    page.locator("[name=agent]").select_option("dev")
    page.get_by_label("At once").fill("many")
    press("Start dispatch")
    expect(page.locator("#start .problem")).to_contain_text("whole number")
    page.get_by_label("At once").fill("1")
    press("Start dispatch")
    expect(page.locator(".step")).to_have_text("Reading")
    press("Pause")
    expect(page.locator("#paused")).to_be_visible()
    press("Resume")
    expect(page.locator("#paused")).to_have_count(0)
    page.locator(".step").click()
    page.get_by_label("Comment").fill("Use tabs")
    press("Interrupt with it")
    expect(page.locator("#transcript")).to_contain_text("Heard")
    press("Stop")
    expect(page.locator("h1")).to_contain_text("stopped")
    eventually(lambda: tracker.get("a").state == "blocked")


def test_a_dispatch_needs_work_and_any_dispatcher_is_ended_or_seen_to_be_dead(project, tracker, visit):
    project.configure(agent(project, "dev", "print('\\x1b[31mred\\x1b[0m', flush=True); time.sleep(300)"))
    project.commit()
    tracker.add("a")
    page = visit(project, "/agents")
    page.get_by_role("button", name="Start dispatch").click()
    expect(page.locator("#start .problem")).to_contain_text("no route matches")
    running = project.start("dispatch", "--agent", "dev")
    expect(page.locator(".step")).to_have_text("red")
    page.get_by_role("button", name="End dispatch").click()
    assert running.wait() == 130
    running = project.start("dispatch", "--watch", "--tags", "none")
    expect(page.locator("#control")).to_contain_text("1 dispatcher")
    running.kill()
    expect(page.locator("#control")).to_contain_text("No dispatcher")
