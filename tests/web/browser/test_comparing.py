import re

import pytest
from playwright.sync_api import expect


@pytest.fixture
def report(served):
    return served.url + served.upload("async_exceptions.llvm19.ll")["url"]


def test_a_comparison_is_read_by_key_and_each_line_has_an_address(page, report, assert_accessible):
    page.goto(f"{report}compare/?a=opt-22&b=splitter")
    expect(page.locator(".verdict")).to_contain_text("opt-22 and splitter differ")
    expect(page.locator(".maps svg")).to_have_count(2)
    assert_accessible(page)

    chosen = page.locator("tr.chosen")
    page.keyboard.press("n")
    expect(chosen).to_contain_text("does not dominate all its uses")
    first = chosen.get_attribute("id")
    page.keyboard.press("n")
    expect(chosen).not_to_have_id(first)
    second, address = chosen.get_attribute("id"), page.url
    page.keyboard.press("p")
    expect(chosen).to_have_id(first)

    page.goto("about:blank")
    page.goto(address)
    expect(chosen).to_have_id(second)
    expect(chosen).to_be_in_viewport()
    chosen.locator("td.gutter a").first.click()
    expect(page).to_have_url(re.compile(r"/output/\?line=\d+"))


def test_the_next_change_is_found_in_rows_that_are_not_fetched_yet(page, report):
    page.set_viewport_size({"width": 1200, "height": 400})
    page.goto(f"{report}compare/?a=opt-22&b=splitter&raw=1")
    expect(page.locator("tr.unfetched")).to_have_count(1)
    fetched = page.locator("tr.change").count()
    for number in range(fetched + 1):
        page.keyboard.press("n")
        expect(page.locator("tr.change").nth(number)).to_have_class("change chosen")


def test_folds_open_and_the_other_views_are_one_key_away(page, report):
    page.goto(f"{report}compare/?a=opt-22&b=splitter")
    table = page.locator("table.diff").first
    fold = table.get_by_role("link", name=re.compile("equal lines")).first
    rows = table.locator("tr.same").count() + int(re.search(r"\d+", fold.inner_text())[0])
    fold.click()
    expect(table.locator("tr.same")).to_have_count(rows)

    page.keyboard.press("u")
    expect(page.locator("table.diff.unified mark").first).to_be_visible()
    page.wait_for_load_state()
    page.keyboard.press("r")
    expect(page.get_by_role("heading", name="Raw diff")).to_be_visible()
    page.wait_for_load_state()
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_the_case_page_draws_the_fault_and_the_graph_leads_to_the_text(page, report, assert_accessible):
    page.goto(report)
    page.get_by_text("Why the verifier rejects it").first.scroll_into_view_if_needed()
    graph = page.locator("svg.graph").first
    expect(graph.get_by_text("coro.begin")).to_be_visible()
    expect(graph.locator(".arrow.unwind.at-fault path")).to_have_css("stroke-dasharray", "6px, 4px")

    page.get_by_role("link", name="Open this on a page of its own").first.click()
    expect(page.locator("svg.graph")).to_have_count(2)
    assert_accessible(page)
    graph.get_by_text(re.compile("^uses ")).click()
    expect(page.locator(".line.chosen")).to_contain_text("reload.addr = getelementptr")


@pytest.mark.parametrize("view", ["", "&raw=1"])
def test_the_way_back_from_a_lines_address_passes_every_change(page, report, view):
    page.set_viewport_size({"width": 1200, "height": 400})
    page.goto(f"{report}compare/?a=opt-22&b=splitter{view}")
    chosen, passed = page.locator("tr.chosen"), []
    while len(passed) < 25:
        page.keyboard.press("n")
        expect(page.locator("tr.change").nth(len(passed))).to_have_class("change chosen")
        passed.append(chosen.get_attribute("id"))

    page.reload()
    for row in reversed(passed):
        expect(chosen).to_have_id(row)
        page.keyboard.press("p")


def test_another_view_opens_at_the_same_line(page, report):
    page.goto(f"{report}compare/?a=opt-22&b=splitter")
    row = page.locator("tr.change:has(td.a.gutter a)").nth(1)
    line, chosen = row.locator("td.gutter").first.inner_text(), page.locator("tr.chosen")
    row.locator("td.sign a").first.click()
    for key, sign in (("u", "table.unified"), ("r", "h2:text('Raw diff')"), ("r", "h2:text('Canonical diff')")):
        page.keyboard.press(key)
        expect(page.locator(sign).first).to_be_attached()
        expect(chosen.locator("td.gutter").first).to_have_text(line)
        expect(chosen).to_be_in_viewport()


def test_a_live_update_keeps_the_chosen_sides(page, report):
    page.goto(report)
    page.get_by_label("Left side").select_option("opt-18")
    page.evaluate("""async () => {
        document.getElementById("results").dataset.old = "";
        await htmx.ajax("GET", location.href, {target: "#results", select: "#results", swap: "outerHTML"});
    }""")
    expect(page.locator("[data-old]")).to_have_count(0)
    expect(page.get_by_label("Left side")).to_have_value("opt-18")


def test_find_starts_from_the_clicked_line(page, report):
    page.goto(f"{report}input/")
    page.locator("#L150 > a").click()
    page.get_by_label("Find in the whole file").fill("ptr")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(r"find=ptr&line=1[5-9]\d"))
