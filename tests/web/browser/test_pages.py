import re

import pytest
from playwright.sync_api import expect

from triage.cases.models import Blob, Case, Implementation, Run

NARROW = {"width": 375, "height": 700}


@pytest.fixture(scope="module")
def places(served):
    broken = served.upload("async_exceptions.llvm19.ll")
    miscompiled = served.upload("lifetime-restarted-in-one-block.ll")
    run = served.get(f"/api/cases/{broken['id']}/runs/opt-22")
    return {
        "matrix": "/",
        "broken case": broken["url"],
        "miscompiled case": miscompiled["url"],
        "frames": f"{miscompiled['url']}frames/",
        "listing": f"{miscompiled['url']}input/?line=20",
        "long listing": f"{broken['url']}input/",
        "lit test": f"{miscompiled['url']}lit-test/",
        "run": run["url"],
        "buckets": "/buckets/",
        "bucket": f"/buckets/{run['faults'][0]['bucket']}/",
        "toolchains": "/toolchains/",
        "API": "/api/docs",
    }


@pytest.mark.parametrize(
    "place",
    [
        *("matrix", "broken case", "miscompiled case", "frames", "listing", "lit test", "run"),
        *("buckets", "bucket", "toolchains", "API"),
    ],
)
def test_a_page_is_accessible_fits_a_phone_and_needs_no_network(served, places, page, assert_accessible, place):
    loaded = []
    page.on("request", lambda request: loaded.append(request.url))
    page.goto(served.url + places[place], wait_until="networkidle")
    # The API's page is drawn by a script, which may still be at work when the network has gone quiet.
    expect(page.locator("h1")).to_be_attached()
    if place == "API":
        expect(page.get_by_text("List Implementations")).to_be_visible()
    assert_accessible(page)
    page.set_viewport_size(NARROW)
    assert page.evaluate("document.documentElement.scrollWidth") <= NARROW["width"]
    assert [url for url in loaded if not url.startswith((served.url, "data:"))] == []


def test_the_matrix_is_searched_from_the_keyboard_and_has_an_address(served, places, page):
    page.goto(served.url)
    page.keyboard.press("/")
    page.keyboard.type("restarted")
    expect(page.locator(".matrix tbody tr")).to_have_count(1)
    expect(page).to_have_url(re.compile("q=restarted"))
    page.reload()
    expect(page.locator(".matrix tbody tr")).to_have_count(1)


def test_a_listing_grows_as_it_is_scrolled_and_each_line_has_an_address(served, places, page):
    page.goto(served.url + places["long listing"])
    expect(page.locator(".line")).to_have_count(200)
    page.locator(".more").scroll_into_view_if_needed()
    page.locator("#L300 > a").click()
    expect(page).to_have_url(re.compile(r"\?line=300#L300$"))

    page.goto(page.url.replace("300", "450"))
    expect(page.locator("#L450")).to_be_in_viewport()
    page.get_by_role("link", name="↑ Show lines").click()
    expect(page.locator("#L190")).to_be_attached()
    numbers = [int(text) for text in page.locator(".line > a").all_text_contents()]
    assert numbers == list(range(190, 190 + len(numbers)))


def test_the_command_is_copied(served, places, page, context):
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(served.url + places["run"])
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()").endswith("input.ll")


def test_the_api_can_be_tried_on_its_page(served, page):
    page.goto(f"{served.url}/api/docs")
    page.get_by_text("List Implementations").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("splitter")


def test_the_api_page_follows_the_systems_theme(served, page):
    page.emulate_media(color_scheme="dark")
    page.goto(f"{served.url}/api/docs")
    sheet = page.locator("#swagger-ui > .swagger-ui")
    expect(sheet).to_have_css("background-color", page.evaluate("getComputedStyle(document.body).backgroundColor"))
    page.emulate_media(color_scheme="light")
    expect(page.locator("html")).not_to_have_class("dark-mode")


def test_the_matrix_of_eleven_implementations_needs_no_scrolling_in_a_small_window(live_server, page):
    blob = Blob.of("")
    Blob.store([blob])
    story = "regressed after 16, by 19, fixed after 19, by 22"
    case = Case.objects.create(name="destroy-after-unwinding-coro-end.ll", input=blob, timeline=story)
    for name in ["splitter", *(f"opt-{version}" for version in range(15, 24)), "llvmlite"]:
        row = Implementation.objects.create(name=name, kind=name.partition("-")[0])
        Run.objects.create(case=case, implementation=row, outcome="miscompile")

    page.goto(live_server.url)
    for width in (1000, 1280, 1440):
        page.set_viewport_size({"width": width, "height": 700})
        assert page.locator("#matrix-scroll").evaluate("table => table.scrollWidth <= table.clientWidth"), width


def test_the_reasons_beside_two_frames_need_no_scrolling_on_a_laptop(served, places, page):
    page.set_viewport_size({"width": 1200, "height": 800})
    page.goto(f"{served.url}{places['broken case']}compare/")
    assert page.get_by_role("group", name="Slots").evaluate("table => table.scrollWidth <= table.clientWidth")
