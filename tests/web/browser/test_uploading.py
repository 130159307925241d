import shutil

from playwright.sync_api import expect

from tests.fixtures.browser import Served
from tests.fixtures.store import CORPUS

REPORT = CORPUS / "reports" / "async_exceptions.llvm19.ll"
TRANSFER = """([name, text]) => {
    const transfer = new DataTransfer();
    if (name) transfer.items.add(new File([text], name));
    else transfer.setData("text/plain", text);
    return transfer;
}"""


def module(name):
    return f"define void @{name}() {{\n  ret void\n}}\n"


def drop(page, name, text):
    page.wait_for_load_state()
    page.dispatch_event("h1", "drop", {"dataTransfer": page.evaluate_handle(TRANSFER, [name, text])})


def drop_from_disk(page, *paths):
    """As the desktop does it, which is the only way to drop a folder."""
    browser = page.context.new_cdp_session(page)
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        browser.send("Input.dispatchDragEvent", {"type": step, "x": 5, "y": 300, "data": data})


def paste(page, text):
    transfer = page.evaluate_handle(TRANSFER, ["", text])
    transfer.evaluate(
        "data => document.body.dispatchEvent(new ClipboardEvent('paste', {clipboardData: data, bubbles: true}))"
    )


def test_a_chosen_file_becomes_a_verdict_without_a_reload(served, page, tmp_path):
    path = tmp_path / "crash é.ll"
    path.write_text(REPORT.read_text() + "@chosen = global i8 0\n")
    page.goto(served.url)
    page.get_by_role("link", name="New case").click()
    page.get_by_label("Drop files anywhere").set_input_files(path)
    page.get_by_role("button", name="Run on every version").click()

    expect(page.get_by_role("heading", level=1)).to_contain_text("crash é.ll")
    verdict = page.locator("#verdict [data-done=true]")
    expect(verdict).to_contain_text("break the module; the splitter")
    expect(verdict).to_contain_text("Instruction does not dominate all uses!")
    for label in ("Working out the explanation", "The splitter's frames and decisions"):
        page.keyboard.press("End")  # these parts are fetched when they come into view
        expect(page.get_by_text(label)).to_have_count(0)
    page.locator(".place a").first.click()
    expect(page.locator(".chosen")).to_be_in_viewport()
    expect(page.locator(".chosen + .remark")).to_contain_text("does not dominate")


def test_a_file_is_dropped_on_any_page(served, page):
    page.goto(f"{served.url}/toolchains/")
    drop(page, "dropped.ll", module("dropped"))
    expect(page.get_by_role("heading", level=1)).to_contain_text("dropped.ll")
    page.go_back()
    expect(page.get_by_role("dialog")).to_be_hidden()


def test_a_file_that_is_dropped_while_another_is_read_waits_its_turn(served, page):
    held = []
    page.goto(served.url)
    page.route("**/cases/new/", lambda route: route.continue_() if held else held.append(route))
    drop(page, "first.ll", module("first"))
    expect(page.locator("#upload-progress")).to_be_visible()
    drop(page, "second.ll", module("second"))
    while not held:
        page.wait_for_timeout(20)
    held[0].continue_()
    expect(page.locator("#upload-receipts .good")).to_contain_text(["first.ll is now", "second.ll is now"])


def test_one_upload_leaves_nothing_behind_for_the_next(served, page, tmp_path, assert_accessible):
    for name, text in {"one.ll": module("one"), "two.ll": module("two"), "bad.ll": "define void"}.items():
        (tmp_path / name).write_text(text)
    page.goto(served.url)
    drop_from_disk(page, *tmp_path.iterdir())
    expect(page.locator("#matrix").get_by_text("two.ll")).to_be_visible()
    expect(page.get_by_role("list", name="Chosen files")).to_have_text("bad.llRemove")
    assert_accessible(page)
    page.get_by_role("button", name="Remove bad.ll").click()
    expect(page.get_by_role("dialog")).not_to_contain_text("bad.ll")
    page.keyboard.press("Escape")

    paste(page, "abandoned")
    page.keyboard.press("Escape")
    paste(page, module("optimised"))
    expect(page.get_by_label("Or paste the text")).to_have_value(module("optimised"))
    page.get_by_label("Pipeline").fill("default<O2>")
    page.get_by_role("button", name="Run on every version").dblclick()
    expect(page.get_by_title("The pipeline", exact=True)).to_have_text("default<O2>")
    assert served.get("/api/cases?q=two.ll")["count"] == 1

    page.wait_for_load_state()  # the keys are a script's
    page.keyboard.press("c")
    page.get_by_label("Pipeline").fill("default<O3>")
    page.keyboard.press("Escape")
    drop(page, "plain.ll", module("plain"))
    expect(page.get_by_role("heading", level=1)).to_contain_text("plain.ll")
    assert "default" not in served.get("/api/cases?q=plain.ll")["items"][0]["passes"]


def test_a_folder_of_tests_is_dropped_whole(served, page, tmp_path):
    """They are all one case, which spares the workers."""
    (tmp_path / "Inputs").mkdir()
    (tmp_path / "lit.local.cfg").write_text("config.suffixes = ['.ll']")
    for path in [tmp_path / "Inputs" / "inner.ll", *(tmp_path / f"test-{number}.ll" for number in range(101))]:
        path.write_text(module("in_a_folder"))
    page.goto(served.url)
    drop_from_disk(page, tmp_path)
    expect(page.locator("#upload-receipts .good")).to_have_count(102, timeout=90_000)
    expect(page.locator("#upload-receipts .bad")).to_have_count(0)


def test_a_paste_with_a_mistake_shows_its_line_and_can_be_put_right(served, page, assert_accessible):
    text = module("pasted").replace("ret void", "retire")
    page.goto(served.url)
    paste(page, text)
    page.get_by_label("Pipeline").fill("coro-early")
    page.get_by_role("button", name="Run on every version").click()

    expect(page.locator("#upload-receipts")).to_contain_text("line 2")
    expect(page.get_by_label("Or paste the text")).to_have_value(text)
    expect(page.get_by_label("Or paste the text")).to_be_focused()
    assert_accessible(page)
    page.keyboard.type("ret void")  # over the line, which is selected
    page.get_by_role("button", name="Run on every version").click()
    expect(page.get_by_title("The pipeline", exact=True)).to_have_text("coro-early")


def test_a_form_on_another_site_uploads_nothing(served, page):
    """`localhost` and `127.0.0.1` are two sites to a browser."""
    other_site = served.url.replace("127.0.0.1", "localhost") + "/elsewhere"
    form = f"""<form method="post" enctype="multipart/form-data" action="{served.url}/api/cases">
               <input type="file" name="file"><button>Send</button></form>"""
    page.route(other_site, lambda route: route.fulfill(body=form, content_type="text/html"))
    page.goto(other_site)
    page.locator("input").set_input_files({"name": "foreign.ll", "mimeType": "", "buffer": module("foreign").encode()})
    page.get_by_role("button", name="Send").click()
    expect(page.locator("body")).to_contain_text("cross-site")
    assert served.get("/api/cases?q=foreign")["count"] == 0


def test_a_second_toolchain_shows_a_regression(machine, page, assert_accessible):
    laptop = machine(opts=(), COROTRIAGE_FILE_MB="1")
    server = Served(laptop.serve())
    page.goto(server.url)
    expect(page.get_by_text("No opt was found")).to_be_visible()
    drop(page, "large.ll", " " * 2**21)
    expect(page.locator("#upload-receipts")).to_contain_text("over the limit of 1 MB")

    laptop.run("toolchains", "add", "base", shutil.which("opt-18"), check=True)
    case = server.upload("alloca-in-stack-address-space.ll")
    laptop.run("toolchains", "add", "candidate", shutil.which("opt-17"), check=True)
    page.goto(f"{server.url}/toolchains/")
    page.get_by_label("Base", exact=True).select_option("base")
    page.get_by_label("Candidate", exact=True).select_option("candidate")
    page.get_by_role("button", name="Compare over all cases").click()

    expect(page.locator(".verdict")).to_contain_text("candidate breaks 1 case that passes on base")
    expect(page.get_by_role("row", name=case["name"])).to_contain_text("newly broken")
    assert_accessible(page)
