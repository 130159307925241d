from click.testing import CliRunner
from playwright.sync_api import expect

from tests.projects import sample
from triage.cli import main


def test_from_a_projects_frames_to_the_source_the_comparison_and_deletion(served, page, tmp_path, assert_accessible):
    files = {name: text.replace("int n", "int count") for name, text in sample.FILES.items()}
    arguments = ["run", str(sample.write(tmp_path / "shop", files)), "--server", served.url]
    assert CliRunner().invoke(main, arguments, env={"no_proxy": "*", "COROTRIAGE_TOKEN": None}).exit_code == 0

    page.goto(served.url)
    page.get_by_role("link", name="Projects").click()
    expect(page.get_by_role("link", name="shop")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("link", name="shop").click()
    largest = page.locator("section.panel").first
    expect(largest).to_contain_text("Task buffered<100>()")
    expect(largest).to_contain_text("in 2 files")
    expect(largest.get_by_role("row", name="100 buffer")).to_contain_text("its lifetime spans the suspend at line 24")
    assert_accessible(page)
    largest.get_by_role("link", name="buffer", exact=True).click()
    expect(page.locator("#L22")).to_contain_text("char buffer[N];")

    page.go_back()
    page.get_by_role("link", name="Compare toolchains").click()
    grown = page.get_by_role("row", name="grows(int)").first
    expect(grown).to_contain_text("24 to 32 bytes; the address of the return value is now kept in the frame")
    assert_accessible(page)
    grown.get_by_role("link", name="opt-22").click()
    expect(page.get_by_role("row", name="the address of the return value")).to_be_visible()

    page.get_by_role("link", name="Projects").click()
    page.get_by_role("link", name="shop").click()
    page.get_by_role("link", name="Its cases").click()
    expect(page.get_by_role("columnheader", name="3 cases")).to_be_visible()
    page.go_back()
    page.get_by_role("link", name="Delete").click()
    page.get_by_role("button", name="Delete for good").click()
    expect(page.get_by_role("status")).to_contain_text("shop is deleted. Cases that went with it: 3.")
