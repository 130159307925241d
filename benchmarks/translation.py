"""Translation, beside the run of opt that it comes before."""

from collections.abc import Iterator
from functools import partial

from benchmarks import inputs
from benchmarks.measuring import PASSES, Figure, our_command, time_call, time_command
from splitter.versions import name_values, translate

ABORTED = -6  # how opt ends on the report


def measure() -> Iterator[Figure]:
    for size, path in inputs.standard().items():
        text = path.read_text()
        rounds = 1 if len(text) > 50_000_000 else 3
        for version in (17, 22):  # 17 is the oldest that can express the report
            spelt = inputs.saved(f"spelt{version}.ll", translate(text, version).text)
            peer = f"opt-{version}"
            opt = (peer, "-S", "-disable-symbolication", PASSES, spelt, "-o", "/dev/null")
            theirs = time_command(*opt, rounds=rounds, exits=(0, 1, ABORTED))
            spelt.unlink()

            feature = f"translate to {version}"
            yield Figure(feature, "Python", size, time_call(partial(translate, text, version), rounds), peer, theirs)
            command = time_command(our_command("corotriage"), "translate", "--to", version, path, rounds=rounds)
            yield Figure(feature, "command", size, command, peer, theirs)
        yield Figure("name values", "Python", size, time_call(partial(name_values, text), rounds), peer, theirs)
