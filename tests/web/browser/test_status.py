from playwright.sync_api import expect

from tests.web.browser.test_uploading import drop, module
from triage.toolchains.arrivals import ARRIVALS, InstallProgress

ALL_IS_WELL = "Every implementation has a worker"


def test_a_broker_that_is_away_is_named_until_it_is_back(served, page):
    page.goto(served.url)
    served.redis.stop()
    try:
        drop(page, "no-broker.ll", module("no_broker"))
        expect(page.locator("#results")).to_contain_text("UTC: The broker does not answer")
        assert "The broker does not answer" in served.get("/api/status")["warnings"][0]
    finally:
        served.redis.start()
    expect(page.locator("#verdict [data-done=true]")).to_be_visible()
    page.get_by_role("link", name="Status").click()
    expect(page.locator("#status")).to_contain_text(ALL_IS_WELL)


def test_a_killed_worker_is_named_until_it_is_dismissed(served, page, assert_accessible):
    page.goto(f"{served.url}/status/")
    worker = served.workers[0]
    worker.stop()
    try:
        expect(page.locator("#status")).to_contain_text(f"(process {worker.popen.pid}) has stopped")
        expect(page.locator("#status")).not_to_contain_text(ALL_IS_WELL)
        assert_accessible(page)
        page.get_by_role("button", name="Dismiss").click()
        expect(page.locator("#status")).to_contain_text(ALL_IS_WELL)
    finally:
        worker.start()


def test_the_banner_follows_an_installation_to_its_end(live_server, page, monkeypatch, assert_accessible):
    monkeypatch.setattr(ARRIVALS, "progress", InstallProgress(waiting=(22, 23)))
    page.goto(live_server.url)
    banner = page.locator("#installing")
    expect(banner).to_contain_text("Installing LLVM 22 with its clang, 1 of 2")
    assert_accessible(page)

    ARRIVALS.progress = InstallProgress(done=(22,), waiting=(23,))
    expect(banner).to_contain_text("Installing LLVM 23 with its clang, 2 of 2")
    ARRIVALS.progress = InstallProgress(done=(22, 23))
    expect(banner).to_contain_text("LLVM 22, 23: installed")
