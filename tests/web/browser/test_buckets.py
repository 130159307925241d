import pytest
from playwright.sync_api import expect


@pytest.fixture
def bucket_of(served):
    def address(name):
        case = served.upload(name)
        (fault, *_) = served.get(f"/api/cases/{case['id']}/runs/opt-22")["faults"]
        return f"{served.url}/buckets/{fault['bucket']}/"

    return address


def test_two_tabs_keep_each_others_changes_and_any_button_saves_all(page, bucket_of, assert_accessible):
    address, other = bucket_of("dynamic-alloca-between-suspends.ll"), page.context.new_page()
    page.goto(address)
    other.goto(address)
    other.get_by_label("Upstream issue").fill("http://tracker/issues/5")
    other.get_by_label("If fixed, in LLVM").fill("30")
    other.get_by_label("New note").fill("From the first tab.")
    other.get_by_role("button", name="Save").click()
    expect(other.get_by_role("alert")).to_contain_text("set the status to fixed as well")
    other.get_by_label("Status").select_option("fixed")
    other.get_by_role("button", name="Save").click()
    expect(other.locator(".note")).to_have_text("From the first tab.")

    page.get_by_label("Title", exact=True).fill("Dynamic allocas")
    page.get_by_label("New note").fill("From the second.")
    page.get_by_role("button", name="Add the note").dblclick()
    expect(page.locator(".heading")).to_contain_text("Dynamic allocas")
    expect(page.locator(".heading")).to_contain_text("fixed in 30")
    expect(page.get_by_role("region", name="History")).to_contain_text("Set the link to “http://tracker/issues/5”")
    expect(page.locator(".note")).to_have_text(["From the first tab.", "From the second."])

    expect(page.get_by_text("Edit or delete")).to_have_count(2)
    for summary in page.get_by_text("Edit or delete").all():
        summary.click()
    assert_accessible(page)
    page.get_by_label("Text of note 2").fill("Put right.")
    page.get_by_role("button", name="Delete the note").first.click()
    expect(page.locator(".note")).to_have_text(["Put right."])


def test_a_merge_redirects_stays_findable_and_is_undone(served, page, bucket_of):
    source, target = bucket_of("computed-goto-after-suspend.ll"), bucket_of("funclet-cleanup-shared-across-begin.ll")
    page.goto(source)
    page.get_by_label("Title", exact=True).fill("Computed goto")
    page.get_by_label("Status").select_option("fixed")
    page.get_by_label("Merge into bucket").fill(target.split("/")[-2])
    page.keyboard.press("Enter")
    expect(page).to_have_url(target)

    page.goto(f"{served.url}/buckets/?q=computed+goto")
    expect(page.get_by_role("rowheader")).to_contain_text("does not dominate")
    page.goto(source)
    expect(page.get_by_role("region", name="Merged in")).to_contain_text("fixed in 23")
    page.get_by_role("button", name="Undo the merge").click()
    expect(page).to_have_url(source)
    expect(page.get_by_role("region", name="Cases in this bucket")).to_contain_text("computed-goto-after-suspend.ll")
