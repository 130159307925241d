import hashlib

import splitter
from tests.llvm import CORPUS
from triage.outputs.summary import frame_sizes, spelling_free_hash


def test_the_hash_is_that_of_earlier_releases_however_long_the_module():
    written = "declare void @f() #0 ; a comment  \n\n" * 20_000 + "attributes #0 = { cold } ; the last line"
    hashed = "\n".join(["declare void @f() { cold }"] * 20_000)
    assert spelling_free_hash(written) == hashlib.sha256(hashed.encode()).hexdigest()


def test_frames_have_their_sizes_wherever_the_metadata_stands():
    output = splitter.split((CORPUS / "cases/alias-gep-before-begin.ll").read_text())
    nodes = "\n!100 = !{}\n!101 = !{!100,\n  !100}\n"
    before_a_clone = output.replace("\ndefine internal", f"{nodes}define internal", 1)
    for text in (nodes + output, before_a_clone, output + nodes):
        assert frame_sizes(text) == {"task": 32}
