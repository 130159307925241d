from xml.etree import ElementTree

from triage.report.junit import Entry, Status, render


def test_counts_and_users_text_survive_a_real_xml_parser():
    entries = [
        Entry('<a href="x">&é\x1b.ll', Status.FAILED, "]]> \0 broke"),
        Entry("fine.ll", Status.PASSED, "unchanged"),
        Entry("old.ll", Status.SKIPPED),
        Entry("stuck.ll", Status.ERROR),
    ]
    suite = ElementTree.fromstring(render("a to b", entries)).find("testsuite")
    assert [suite.get(count) for count in ("tests", "failures", "skipped", "errors")] == ["4", "1", "1", "1"]
    assert suite[0].get("name") == '<a href="x">&é\\x1b.ll'
    assert suite[0].find("failure").get("message") == "]]> \\x00 broke"
