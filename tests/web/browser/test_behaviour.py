from playwright.sync_api import expect

from tests.llvm import CORPUS

VERSIONED = (
    '#include <cstdio>\nint main() {\n  std::puts("start");\n  std::puts(__clang_major__ < 22 ? "<old>" : "new");\n}\n'
)


def test_one_click_decides_between_two_behaviours(served, page, tmp_path, assert_accessible):
    (tmp_path / "versioned.cpp").write_text(VERSIONED)
    page.goto(served.url + served.upload(tmp_path / "versioned.cpp")["url"])
    verdict = page.locator("#verdict")
    expect(verdict).to_contain_text("Behaviour changes after 19, by 22.")
    expect(page.locator("#behaviours .chosen code")).to_have_text(["<old>", "new"])
    assert_accessible(page)

    page.get_by_role("button", name="A is right").click()
    expect(verdict).to_contain_text("opt-22 miscompiles it")
    expect(verdict).to_contain_text("in the front end")
    assert_accessible(page)

    page.locator("#expected").get_by_label("What the program should print").fill("start\nnew")
    page.get_by_role("button", name="Hold every version to it").click()
    expect(verdict).to_contain_text("opt-19 miscompiles it")
    page.get_by_role("button", name="Withdraw").click()
    expect(verdict).to_contain_text("Behaviour changes")

    page.goto(f"{served.url}/?status=changed")
    expect(page.get_by_role("row", name="versioned.cpp")).to_contain_text("ok A")


def test_a_wrong_program_leads_to_its_line(served, page, assert_accessible):
    page.goto(f"{served.url}/cases/new/")
    files = [CORPUS / "misuses/task.h", CORPUS / "misuses/deleted-object.cpp"]
    page.get_by_label("Drop files anywhere").set_input_files(files)
    page.get_by_role("button", name="Run on every version").click()
    expect(page.locator("#verdict")).to_contain_text("Your program is wrong, at deleted-object.cpp:8: serve() reads")
    expect(page.locator("#verdict [data-done=true]")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("link", name="deleted-object.cpp:15").click()
    expect(page.locator(".line.chosen")).to_contain_text("server.reset();")
    expect(page.locator(".listing")).to_contain_text("note: the object is freed")
