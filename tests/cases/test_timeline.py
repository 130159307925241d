from importlib import import_module
from itertools import product

import pytest

from triage.cases.history.timeline import Observation, Trend, ranges, timeline, with_programs

SEEN = {
    ".": Observation("ok", "same"),
    "?": Observation("ok", "inconclusive"),
    "-": Observation("unreadable"),
    "I": Observation("invalid-output"),
    "C": Observation("crash"),
    "M": Observation("miscompile", "different"),
    "p": Observation("pending"),
    "w": Observation("ok", "pending"),
}


def seen_from_15(letters):
    return [(15 + offset, SEEN[letter]) for offset, letter in enumerate(letters)]


@pytest.mark.parametrize(
    ("from_15", "trend", "sentence"),
    [
        ("........", Trend.NONE, ""),
        ("--------", Trend.NONE, ""),
        ("", Trend.NONE, ""),
        ("IIIIIIII", Trend.ALWAYS_BROKEN, "always broken (15\N{EN DASH}22)"),
        ("IIICCMMI", Trend.ALWAYS_BROKEN, "always broken (15\N{EN DASH}22)"),  # another signature is no fix
        ("III--III", Trend.ALWAYS_BROKEN, "always broken (15\N{EN DASH}17 and 20\N{EN DASH}22)"),
        ("-------I", Trend.ALWAYS_BROKEN, "broken in 22"),
        ("....MMMM", Trend.REGRESSED, "regressed in 19"),
        ("MMMMMMM.", Trend.FIXED, "fixed in 22"),
        (".M......", Trend.FIXED, "broken only in 16"),
        (".II.....", Trend.FIXED, "regressed in 16, fixed in 18"),
        ("I..II..C", Trend.REGRESSED, "fixed in 16, regressed in 18, fixed in 20, regressed in 22"),
        ("...--III", Trend.REGRESSED, "regressed after 17, by 20"),
        (".I-.....", Trend.FIXED, "regressed in 16, fixed after 16, by 18"),
        ("....III-", Trend.REGRESSED, "regressed in 19"),  # a version that cannot read it has not fixed it
        ("....MM??", Trend.REGRESSED, "regressed in 19"),  # nor has one that the oracle cannot vouch for
        ("....MMMw", Trend.REGRESSED, "regressed in 19"),
        ("MMMMM?..", Trend.FIXED, "fixed after 19, by 21"),
        ("????MMMM", Trend.ALWAYS_BROKEN, "always broken (19\N{EN DASH}22)"),
        ("IIII????", Trend.FIXED, "fixed in 19"),  # the verifier needs no oracle
    ],
)
def test_timeline_in_plain_words(from_15, trend, sentence):
    found = timeline(seen_from_15(from_15))
    assert (found.trend, found.sentence) == (trend, sentence)


def test_a_version_that_is_not_installed_is_a_gap():
    assert timeline([(16, SEEN["."]), (22, SEEN["C"])]).sentence == "regressed after 16, by 22"


def test_ranges():
    assert ranges([22, 15, 16, 17, 19, 19]) == "15\N{EN DASH}17, 19 and 22"
    assert ranges([]) == ""


def test_events_have_ids_and_a_version_only_where_it_is_known():
    assert dict(timeline(seen_from_15(".I-.")).events).keys() == {"regressed", "regressed@16", "fixed"}
    assert dict(timeline(seen_from_15("II")).events) == {}


def test_the_migration_reads_the_same_events_out_of_every_stored_sentence():
    events_in = import_module("triage.cases.migrations.0015_events").events_in
    differing = [(17, Observation("ok", group="A")), (19, Observation("ok", group="B"))]
    seen = [each for _, each in differing]
    for letters in product(".I-", repeat=5):
        plain = timeline(seen_from_15(letters))
        for story in (plain, with_programs(plain, differing, seen, None), with_programs(plain, [], [], 7)):
            assert events_in(story.sentence) == dict(story.events)
