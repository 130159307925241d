from playwright.sync_api import expect

from tests.generate.seeds import DOMINANCE, seed_that_breaks_dominance


def test_a_campaign_is_started_stopped_resumed_and_shows_its_find(served, page, assert_accessible):
    seed = seed_that_breaks_dominance()
    page.goto(served.url)
    page.get_by_role("link", name="Hunt").click()
    page.get_by_label("opt-22").uncheck()
    page.get_by_role("button", name="Start").dblclick()
    campaign = page.locator("#campaign")
    expect(campaign).to_contain_text("No fault in")
    page.get_by_role("button", name="Stop").click()
    expect(campaign).to_contain_text("Stopped")
    page.get_by_role("button", name="Resume").click()
    expect(campaign).to_contain_text("Running")
    page.get_by_role("button", name="Stop").click()
    expect(campaign).to_contain_text("Stopped")

    page.get_by_role("link", name="Hunt").click()
    expect(page.get_by_role("link", name="Campaign ")).to_have_count(1)
    assert_accessible(page)
    page.get_by_label("First seed").fill(str(seed))
    page.get_by_label("Last seed").fill(str(seed))
    page.get_by_role("button", name="Start").click()
    find = page.get_by_role("row").filter(has_text=DOMINANCE)
    expect(find).to_contain_text("always broken", timeout=120_000)
    expect(campaign).to_contain_text("1 distinct fault in 1 program")
    expect(page.get_by_role("region", name="Features")).to_contain_text("shared-cleanup 1 of 1")
    assert_accessible(page)

    find.get_by_role("link", name="lines").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text(f"switch-seed-{seed}.reduced.ll")

    def delete_the_case_and_return():
        page.get_by_role("link", name="Delete").click()
        page.get_by_role("button", name="Delete for good").click()
        expect(page.get_by_role("status").first).to_contain_text("is deleted")
        page.goto(f"{served.url}/hunt/2/")

    delete_the_case_and_return()
    find.get_by_role("link", name="deleted").click()
    expect(page.get_by_role("status")).to_contain_text("The result has since been deleted")
    page.go_back()
    find.get_by_role("link", name=f"switch-seed-{seed}.ll").click()
    delete_the_case_and_return()
    expect(campaign).to_contain_text("1 distinct fault in 1 program")
    expect(find).to_contain_text("To print it again: corotriage generate")
