from playwright.sync_api import expect

from support.project import python_line


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def test_cards_move_by_drag_and_by_menu_under_the_usual_rules(project, visit):
    project.write(
        "check.py", "import os, time\nwhile not os.path.exists('go'): time.sleep(0.02)\nexit('2 failed')"
    )
    project.configure(f"[checks]\nslow = {python_line('check.py')}\n")
    tracker = project.tracker()
    first, second = tracker.add("a").id, tracker.add("b", check="slow").id
    page = visit(project, "/board")
    page.locator(f"#card-{first}").drag_to(page.locator("#column-Blocked"))
    expect(page.locator("#column-Blocked .card")).to_have_count(1)
    assert tracker.get("a").state == "blocked"
    card = page.locator(f"#card-{second}")
    card.get_by_label("Move b").click()
    press(card, "Done")
    expect(card).to_contain_text("Running the check “slow”")
    project.write("go", "")
    expect(card.locator(".problem")).to_contain_text("2 failed")
    assert tracker.get("b").state == "open"


def test_the_list_filters_acts_on_many_and_back_works(shop, visit):
    page = visit(shop, "/tasks")
    page.get_by_label("Tags", exact=True).fill("slow")
    press(page, "Filter")
    expect(page.locator("tbody tr")).to_have_count(4)
    page.get_by_label("Tick all").check()
    page.get_by_label("What to do").select_option("priority")
    page.get_by_label("The value").fill("0")
    press(page, "Apply to ticked tasks")
    expect(page.locator("#toasts")).to_contain_text("Updated 4")
    assert shop.tracker().get("Sort by price").priority == 0
    page.get_by_label("Search", exact=True).fill("catalogue")
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.go_back()
    expect(page.locator("tbody tr")).to_have_count(4)


def test_a_form_does_not_undo_anothers_change_and_keeps_its_text(project, tracker, visit):
    page = visit(project, "/new-task")
    page.get_by_label("Title").fill("a")
    page.get_by_label("Waits for").fill("nothing")
    press(page, "Add")
    expect(page.locator(".problem")).to_contain_text("nothing")
    page.get_by_label("Waits for").clear()
    press(page, "Add")
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Description").fill("Mine")
    tracker.edit("a", priority=0, description="Theirs")
    press(page, "Save")
    expect(page.locator(".problem")).to_be_visible()
    assert tracker.get("a").description == "Theirs"
    press(page, "Save mine in its place")
    expect(page.locator("#text-Description")).to_contain_text("Mine")
    assert tracker.get("a").priority == 0


def test_a_tasks_page_says_why_it_waits_and_what_has_happened(shop, visit):
    page = visit(shop, "/graph?plan=shop")
    expect(page.locator("#canvas .critical").first).to_be_attached()
    before = page.locator("#canvas").get_attribute("transform")
    page.locator("#graph").hover()
    page.mouse.wheel(0, 200)
    expect(page.locator("#canvas")).not_to_have_attribute("transform", before)
    page.locator("#graph a", has_text="Send a receipt").click()
    expect(page.locator("#why")).to_contain_text("Take card payments")
    page.get_by_role("link", name="Take card payments").click()
    page.get_by_label("Comment, reason").fill("Ask **finance**")
    press(page, "Comment")
    expect(page.locator("#timeline li").last.locator("strong")).to_have_text("finance")
    expect(page.locator("#timeline")).to_contain_text("ran attempt 1")


def test_a_checklist_is_shown_as_a_tree_before_it_is_added(project, tracker, visit):
    page = visit(project, "/new-plan")
    page.get_by_label("Name").fill("launch")
    page.get_by_label("Text").fill("- [ ] Parser\n  - [ ] Lexer\n- [ ] Docs")
    press(page, "Show the tasks")
    expect(page.locator(".result")).to_contain_text("Lexer")
    assert tracker.list("all") == []
    page.locator(".result").get_by_role("button").click()
    expect(page.locator("tbody tr")).to_have_count(3)
    assert (tracker.get("Lexer").parent, tracker.get("Docs").plan) == (tracker.get("Parser").id, "launch")


def test_settings_that_were_edited_hold_at_once(project, visit):
    project.configure('check = "c"\n[checks]\nc = "exit 0"\n')
    page = visit(project, f"/tasks/{project.tracker().add('a').id}")
    project.configure("[checks")
    expect(page.locator("#toasts")).to_contain_text("punchlist.toml")
    project.configure('check = "c"\n[checks]\nc = "exit 7"\n')
    press(page, "Mark done")
    expect(page.locator(".problem")).to_contain_text("exited with 7")


def test_a_deleted_task_is_restored_and_a_tag_is_added_to_the_others(project, tracker, visit):
    page = visit(project, f"/tasks/{tracker.add('a', tags='old').id}")
    press(page, "Delete")
    press(page, "Restore")
    expect(page.locator("#toasts")).to_contain_text("Restored")
    page.goto("/tasks")
    page.get_by_label("Tick a", exact=True).check()
    page.get_by_label("What to do").select_option("add_tags")
    page.get_by_label("The value").fill("new")
    press(page, "Apply to ticked tasks")
    expect(page.locator("tbody")).to_contain_text("old, new")
