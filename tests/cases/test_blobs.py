import hashlib
import json
import weakref

import pytest

from triage.cases.models import Blob
from triage.cases.storage.storable import storable_json

LONG = "a line with é and a stray \udcff\n" * 100_000


@pytest.mark.parametrize("text", ["", "\n", "no newline", LONG, f"{LONG}the end", "x" * 2_000_000 + "\n"], ids=len)
def test_a_text_comes_back_with_its_hash_and_size(store, text):
    raw = text.encode(errors="surrogateescape")
    Blob.store([Blob.of(text)])
    Blob.store([Blob.of(text)])
    blob = Blob.objects.get(pk=hashlib.sha256(raw).hexdigest())
    assert (blob.text, blob.size, blob.lines) == (text, len(raw), len(text.splitlines()))
    for line, offset in blob.sections:
        assert b"".join(blob.pieces(offset)) == raw.split(b"\n", line - 1)[-1]


def test_readers_share_one_text_and_it_goes_with_the_last(store):
    Blob.store([stored := Blob.of(LONG)])
    first, second = Blob.objects.get(pk=stored.pk), Blob.objects.get(pk=stored.pk)
    assert first.text is second.text
    unpacked = weakref.ref(first._unpacked)
    del first, second
    assert unpacked() is None


@pytest.mark.parametrize(
    ("word", "stored"), [("é", "é"), ("\0", "\ufffd"), ("\udcff", "\ufffd"), (r"\u0000", r"\u0000")]
)
def test_evidence_has_nothing_that_a_database_refuses(word, stored):
    assert json.loads(storable_json({"words": [word]})) == {"words": [stored]}
