import html

from triage.cases import buckets


def test_in_every_page_and_header(store, client, markup):
    original = store.add("funclet-cleanup-shared-across-begin.ll", on=[]).input.text
    symbol = markup.replace('"', "\\22")
    text = f"; {markup}\n" + original.replace("@task(", f'@"{symbol}"(')
    case = store.run(text, name=f"{markup}\r\nX-Extra: é.ll")
    run = case.runs.get(implementation__name="opt-22")
    bucket = case.faults.first().bucket
    assert "<script>" in run.details.failures[0].function
    buckets.describe(bucket, {"title": markup})
    buckets.add_note(bucket, markup, markup)

    addresses = [
        *("/", "/buckets/", bucket.get_absolute_url(), "/toolchains/compare/?base=splitter&candidate=opt-22"),
        *(f"/cases/{case.pk}/{page}" for page in ("", "input/", "frames/", "delete/", "lit-test/", "report/")),
        *(f"/runs/{run.pk}/{page}" for page in ("", "input/", "output/")),
    ]
    pages = [client.get(address) for address in addresses]
    pages += [client.get(address, {"q": markup, "find": markup, "status": markup}) for address in addresses[:2]]
    pages.append(client.get(f"/cases/{case.pk}/input/", {"find": markup}))
    pages.append(client.post("/cases/new/", dict.fromkeys(["text", "name", "passes", "standard", "target"], markup)))
    for page in pages:
        assert page.status_code == 200
        assert "<script>alert" not in page.text
        assert "<img src=x" not in page.text
        assert markup in html.unescape(page.text), page.request["PATH_INFO"]

    download = client.get(f"/cases/{case.pk}/input/?download")
    assert download.getvalue().decode() == case.input.text
    assert download["Content-Type"] == "text/plain; charset=utf-8"
    assert download["Content-Disposition"].startswith("attachment; filename")
    assert not set(download["Content-Disposition"]) & set("<>\r\n")
