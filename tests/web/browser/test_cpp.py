from playwright.sync_api import expect


def test_a_source_with_its_header_and_then_at_another_level(served, page, tmp_path, assert_accessible):
    (tmp_path / "n.h").write_text("constexpr int N = 40;\n")
    (tmp_path / "sum.cpp").write_text('#include "lib/n.h"\nint sum() { return N + M; }\n')
    page.goto(f"{served.url}/cases/new/")
    page.get_by_label("Drop files anywhere").set_input_files([tmp_path / "n.h", tmp_path / "sum.cpp"])
    page.get_by_label("Flags for C++").fill("-DM=2")
    page.get_by_role("button", name="Run on every version").click()
    expect(page.get_by_title("clang's flags")).to_have_text("-std=c++20 -O2 -DM=2")

    page.get_by_role("link", name="Other options").click()
    form = page.get_by_role("main")
    form.get_by_label("Optimisation").select_option("0")
    form.get_by_label("Pipeline").fill("coro-splat")
    form.get_by_role("button", name="Run on every version").click()
    expect(form.get_by_role("alert")).to_contain_text("coro-splat")
    assert_accessible(page)
    form.get_by_label("Pipeline").fill("")
    form.get_by_role("button", name="Run on every version").click()
    expect(page.get_by_title("clang's flags")).to_have_text("-std=c++20 -O0 -DM=2")

    page.get_by_role("link", name="C++ source").click()
    page.get_by_role("link", name="lib/n.h").click()
    expect(page.locator(".listing")).to_contain_text("constexpr int N = 40;")
    assert_accessible(page)
