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
    page.get_by_label("What to do").select_option("set:priority")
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
    page.get_by_label("What to do").select_option("add:tags")
    page.get_by_label("The value").fill("new")
    press(page, "Apply to ticked tasks")
    expect(page.locator("tbody")).to_contain_text("old, new")


def test_a_bulk_action_keeps_its_reason_and_clears_only_on_request(project, tracker, visit):
    tracker.add_many([{"title": f"task {n}"} for n in range(40)])
    page = visit(project, "/tasks?status=pending&view=all", viewport={"width": 390, "height": 700})
    page.get_by_label("Only the status pending").click()
    page.wait_for_url(lambda url: "status" not in url)

    def apply(action, value=""):
        page.get_by_label("Tick task 39").check()
        page.get_by_label("What to do").select_option(action)
        if value:
            page.get_by_label("The value").fill(value)
        with page.expect_response(lambda response: response.request.method == "POST"):
            press(page, "Apply to ticked tasks")

    apply("set:priority")
    expect(page.locator("#many .problem")).to_contain_text("Type the priority")
    page.evaluate("scrollTo(0, 1e6)")
    last, bar = (page.locator(each).last.bounding_box() for each in ("tbody tr", "#many"))
    assert last["y"] + last["height"] <= bar["y"] and tracker.get("task 39").priority == 2
    apply("move:blocked", "Waits for legal")
    expect(page.locator("tbody .chip.blocked")).to_have_count(1)
    assert tracker.get("task 39").blocked_reason == "Waits for legal"
    apply("move:pending", "Legal agreed")
    expect(page.locator("tbody .chip.blocked")).to_have_count(0)
    apply("clear:priority")
    assert ("Legal agreed" in tracker.get("task 39").notes, tracker.get("task 39").priority) == (True, None)
    for path in ("/tasks", "/board"):
        page.goto(f"{path}?tags=a+and")
        expect(page.locator("#filters .problem")).to_be_visible()
        expect(page.get_by_label("Tags", exact=True)).to_have_value("a and")


def test_a_card_asks_for_its_proof_and_its_menu_works_by_keyboard(project, tracker, visit):
    tracker.create_plan("p")
    tracker.add_many([{"title": f"task {n}", "plan": "p"} for n in range(12)])
    page = visit(project, "/board", viewport={"width": 390, "height": 700})
    card = page.locator(f"#card-{tracker.get('task 11').id}")
    card.get_by_label("Move").click()
    menu, board = (each.bounding_box() for each in (card.locator(".menu > div"), page.locator("#board")))
    assert menu["y"] + menu["height"] <= board["y"] + board["height"]
    page.keyboard.press("Escape")
    expect(card.locator(".menu > div")).to_be_hidden()
    page.keyboard.press("Enter")
    press(card, "Done")
    card.get_by_label("Proof").fill("Tried by hand")
    page.keyboard.press("Enter")
    expect(page.locator("#column-Done .card")).to_have_count(1)
    expect(card.get_by_label("Move")).to_be_focused()
    assert tracker.get("task 11").proof.value == "Tried by hand"


def test_a_large_project_keeps_its_critical_path_and_its_families(project, tracker, visit):
    chain = [
        {"title": f"step {n}", "priority": 4, "blocked_by": [f"step {n - 1}"] * bool(n)} for n in range(5)
    ]
    family = [{"title": "parent"}, *({"title": f"child {n}", "parent": "parent"} for n in range(120))]
    tracker.add_many([*({"title": f"lone {n}", "priority": 0} for n in range(350)), *family, *chain])
    page = visit(project, "/graph")
    expect(page.locator("#graph a")).to_have_count(300)
    expect(page.locator("#graph a.critical title")).to_have_text([each["title"] for each in chain])
    page.goto("/tasks?offset=400")
    expect(page.locator("tbody .task").first).to_have_text("parent")
    expect(page.locator("tbody .task").nth(1)).to_have_text("child 49")
