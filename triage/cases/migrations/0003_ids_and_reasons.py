"""Keys miscompiles by the ids of their causes, and fills the columns that follow from older ones."""

import hashlib
from typing import Any

from django.db import migrations
from django.db.models import Min, OuterRef, Subquery

# The first release's keys.
IDS = {
    "a local is left on a stack that is gone": "left-on-stack",
    "a local is left on a stack that is gone: a byval argument": "left-on-stack/byval",
    "a local is left on a stack that is gone: its address is made before coro.begin": "left-on-stack/early-address",
    "a local is left on a stack that is gone: it has no lifetime markers": "left-on-stack/no-markers",
    "a local is left on a stack that is gone: its lifetime never ends": "left-on-stack/lifetime-never-ends",
    "a local is left on a stack that is gone: its lifetime is restarted": "left-on-stack/lifetime-restarted",
    "a local is left on a stack that is gone: its lifetime spans a suspend": "left-on-stack/lifetime-spans-suspend",
    "the frame is used after it is freed": "frame-used-after-free",
    "the frame is overrun": "frame-overrun",
    "the frame is freed twice": "frame-freed-twice",
    "a frame is freed that was not allocated": "frame-bad-free",
    "the frame is freed with another size": "frame-freed-with-wrong-size",
    "the frame is leaked": "frame-leaked",
    "a heap object is leaked": "heap-object-leaked",
    "a frame slot is misaligned": "frame-slot-misaligned",
    "a local is accessed with more alignment than it has": "local-misaligned",
    "the copy of a byval argument is misaligned": "byval-copy-misaligned",
    "a write to a byval argument is lost": "byval-write-lost",
    "the frame overruns the async context": "async-context-overrun",
    "a guaranteed tail call is lost": "tail-call-lost",
    "an indirect jump goes to a block of another function": "jump-to-other-function",
    "a catch object is moved to the frame": "catch-object-in-frame",
    "a saved stack pointer is restored after a suspend": "stack-restored-after-suspend",
    "a destroy after an unwinding coro.end takes the wrong path": "destroy-after-unwind",
    "the frame is used after it is handed over": "frame-used-after-hand-over",
    "the address of a thread-local is kept across a suspend": "thread-local-kept",
    "a value is wrong, where an address is chosen before coro.begin": "value-wrong/early-choice",
    "a value is wrong": "value-wrong",
    "a value is lost": "value-lost",
    "the output takes another path": "other-path",
    "the output does not come to an end": "no-end",
    "undefined behaviour: use of a stack that is gone": "undefined-behaviour/dead-stack",
    "undefined behaviour: use of a local outside its lifetime": "undefined-behaviour/outside-lifetime",
    "undefined behaviour: use of freed memory": "undefined-behaviour/freed",
    "undefined behaviour: access out of bounds": "undefined-behaviour/overrun",
    "undefined behaviour: misaligned access": "undefined-behaviour/misaligned",
    "undefined behaviour: use of a null pointer": "undefined-behaviour/null",
    "undefined behaviour: use of an address that belongs to nothing": "undefined-behaviour/wild",
    "undefined behaviour: write to a constant": "undefined-behaviour/read-only",
    "undefined behaviour: freeing what was not allocated": "undefined-behaviour/bad-free",
    "undefined behaviour: freeing twice": "undefined-behaviour/double-free",
    "undefined behaviour: freeing with another size": "undefined-behaviour/wrong-size",
    "undefined behaviour: use of an undefined value": "undefined-behaviour/undefined",
    "undefined behaviour: reaching unreachable": "undefined-behaviour/unreachable",
    "undefined behaviour: division by zero, or its overflow": "undefined-behaviour/division",
    "undefined behaviour: call of something that is no function": "undefined-behaviour/bad-call",
    "undefined behaviour: indirect jump to no block of its function": "undefined-behaviour/bad-jump",
    "undefined behaviour: unwinding through nounwind": "undefined-behaviour/nounwind",
    "undefined behaviour: false assumption": "undefined-behaviour/assumption",
    "undefined behaviour: resuming a coroutine that is not suspended": "undefined-behaviour/not-suspended",
    "undefined behaviour: a frame without memory": "undefined-behaviour/no-frame",
    "undefined behaviour: restoring the stack pointer of another call": "undefined-behaviour/foreign-stack",
    "undefined behaviour: a catch object that is not on the stack": "undefined-behaviour/catch-object",
    "undefined behaviour: a lost tail call": "undefined-behaviour/lost-tail-call",
}
KEYS = {f"miscompile: {sentence}": f"miscompile: {cause}" for sentence, cause in IDS.items()}


def key_by_ids(apps: Any, schema_editor: Any) -> None:
    """Buckets are not touched: each keeps its signatures, and so its cases, title, status and notes."""
    signatures = apps.get_model("cases", "Signature").objects
    for signature in list(signatures.filter(kind="miscompile", text__in=IDS)):
        signature.text = IDS[signature.text]
        signature.digest = hashlib.sha256(f"miscompile: {signature.text}".encode()).hexdigest()
        if not signatures.filter(digest=signature.digest).exists():
            signature.save()
    for check in apps.get_model("cases", "OracleCheck").objects.filter(signature__in=IDS).iterator():
        check.signature = check.answer["signature"] = IDS[check.signature]
        check.save()
    for name in ("Reduction", "Find"):
        for old, new in KEYS.items():
            apps.get_model("cases", name).objects.filter(signature=old).update(signature=new)
    for campaign in apps.get_model("cases", "Campaign").objects.all():
        campaign.hits = {KEYS.get(key, key): count for key, count in campaign.hits.items()}
        campaign.save()


def fill_columns(apps: Any, schema_editor: Any) -> None:
    runs = apps.get_model("cases", "Run").objects
    checks = apps.get_model("cases", "OracleCheck").objects.filter(pk=OuterRef("oracle"))
    runs.filter(verdict="inconclusive").update(reason=Subquery(checks.values("message")))
    framed = list(runs.exclude(frame_sizes={}).only("frame_sizes"))
    for run in framed:
        run.frame_bytes = sum(run.frame_sizes.values())
    runs.bulk_update(framed, ["frame_bytes"], batch_size=200)
    for row, first in runs.values_list("implementation").annotate(Min("finished_at")):
        apps.get_model("cases", "Implementation").builds.filter(pk=row).update(first_seen=first)


class Migration(migrations.Migration):
    dependencies = [("cases", "0002_builds")]

    operations = [migrations.RunPython(key_by_ids), migrations.RunPython(fill_columns)]
