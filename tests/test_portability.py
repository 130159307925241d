import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+")


def test_no_pattern_repeats_a_group_possessively():
    """Python before 3.11.5, such as Debian 12's, matches those wrongly. `(?>(?:…)*)` means the same, and works."""
    sources = [path for package in ("splitter", "triage") for path in (ROOT / package).rglob("*.py")]
    assert sources
    assert [str(path) for path in sources if POSSESSIVE_GROUP.search(path.read_text())] == []
