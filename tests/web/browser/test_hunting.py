from playwright.sync_api import expect

from tests.generate.seeds import DOMINANCE, seed_that_breaks_dominance


def test_a_campaign_is_started_stopped_resumed_and_shows_its_find(machine, page, assert_accessible):
    seed = seed_that_breaks_dominance()
    page.goto(machine(opts=(21, 22)).serve().url)
    page.get_by_role("link", name="Hunt").click()
    page.get_by_label("opt-22").uncheck()
    page.get_by_role("button", name="Start").click()
    campaign = page.locator("#campaign")
    expect(campaign).to_contain_text("No fault in")
    page.get_by_role("button", name="Stop").click()
    expect(campaign).to_contain_text("Stopped")
    page.get_by_role("button", name="Resume").click()
    expect(campaign).to_contain_text("Running")
    page.get_by_role("button", name="Stop").click()

    page.get_by_role("link", name="Hunt").click()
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
