from playwright.sync_api import expect


def test_a_fault_is_reduced_from_its_button_with_a_stop_on_the_way(served, page, assert_accessible):
    case = served.upload("async_exceptions.llvm19.ll")
    page.goto(served.url + case["url"])
    page.get_by_role("listitem").filter(has_text="Unwind edges").get_by_role("button", name="Reduce").first.click()

    status = page.get_by_role("status")
    expect(page.locator("#reduction")).to_contain_text("now: ")
    page.get_by_role("button", name="Cancel").click()
    expect(status).to_contain_text("Cancelled")
    expect(page.get_by_role("region", name="Best so far")).to_contain_text("target triple")

    page.get_by_role("button", name="Continue").click()
    expect(status).to_contain_text("Reduced from 591 to")
    expect(page.get_by_role("region", name="Result")).to_contain_text("define void @consume(")
    assert_accessible(page)

    page.get_by_role("link", name="Open the reduced case").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("async_exceptions.llvm19.reduced.ll")
    expect(page.get_by_role("status")).to_contain_text("Unwind edges out of a funclet pad")
    page.get_by_role("link", name=f"case {case['id']}").click()
    expect(page.get_by_role("region", name="Reductions")).to_contain_text("finished")

    page.get_by_role("link", name="Markdown report").first.click()
    expect(page.get_by_role("main")).to_contain_text(f"a reduction of case {case['id']}")
    expect(page.get_by_role("main")).to_contain_text("also shows: Instruction does not dominate")
    assert_accessible(page)
    page.get_by_label("Fault").select_option(index=0)
    page.get_by_role("button", name="Show").click()
    expect(page.locator("pre.body")).to_contain_text("breaks the module: Instruction does not dominate")
