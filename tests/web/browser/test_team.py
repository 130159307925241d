from playwright.sync_api import expect

from tests.fixtures.store import CORPUS

PASSWORD = "funclets all the way"


def test_a_reader_logs_in_looks_about_and_makes_a_token(machine, page, assert_accessible):
    team = machine(COROTRIAGE_SAMPLES="1")
    team.run("accounts", "add", "guest", "--read-only", input=PASSWORD)
    page.goto(team.serve().url + "/cases/1/")
    assert_accessible(page)
    page.get_by_label("Name").fill("guest")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text("llvm-148035.ll")
    expect(page.get_by_text("Run again")).to_be_hidden()

    page.get_by_role("link", name="Cases").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Cases")
    expect(page.get_by_text("file anywhere")).to_be_hidden()

    page.get_by_role("link", name="Status").click()
    expect(page.get_by_role("region", name="Workers")).to_contain_text("splitter, opt-22, llvmlite")
    assert_accessible(page)

    page.get_by_role("link", name="Account").click()
    page.get_by_label("What it is for").fill("nightly")
    page.get_by_role("button", name="Make a token").click()
    expect(page.get_by_role("status")).to_contain_text("corotriage_")
    assert_accessible(page)
    page.get_by_role("button", name="Log out").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Log in")


def test_a_note_outlasts_the_login_and_a_reload_makes_no_second_token(machine, page):
    team = machine()
    team.run("run", CORPUS / "cases" / "dynamic-alloca-between-suspends.ll", "--impl", "opt-22")
    team.run("accounts", "add", "member", input=PASSWORD)
    url = team.serve().url

    def log_in():
        page.get_by_label("Name").fill("member")
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        expect(page.get_by_label("New note")).to_be_visible()
        page.wait_for_load_state()  # a script keeps what is typed

    page.goto(f"{url}/buckets/1/")
    log_in()
    page.get_by_label("New note").fill("Typed over lunch.")
    page.context.clear_cookies(name="corotriage_session")
    page.get_by_role("button", name="Add the note").click()
    expect(page.get_by_role("alert")).to_contain_text("Your login had ended")
    log_in()
    expect(page.get_by_label("New note")).to_have_value("Typed over lunch.")
    page.get_by_role("button", name="Add the note").click()
    expect(page.locator(".note")).to_have_text("Typed over lunch.")
    expect(page.get_by_label("New note")).to_have_value("")

    page.get_by_role("link", name="Account").click()
    page.get_by_label("What it is for").fill("nightly")
    page.get_by_role("button", name="Make a token").click()
    expect(page.get_by_role("status")).to_contain_text("corotriage_")
    page.reload()
    expect(page.get_by_role("status")).to_contain_text("made already")
    expect(page.get_by_role("button", name="Revoke")).to_have_count(1)
