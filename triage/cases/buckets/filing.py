"""Finds the bucket for each fault of a run."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from splitter.ir.errors import IRError
from triage.cases.models import Bucket, Fault, Run, Sighting, Signature
from triage.cases.storage.storable import storable
from triage.running import results
from triage.running.diagnostics.signatures import of_verifier
from triage.sandbox import children
from triage.sandbox.errors import ChildError
from triage.sandbox.limits import Limits

from .contents import is_untouched
from .editing import lock, reopen, reopens


def causes_in(result: results.Result, limits: Limits) -> dict[results.Signature, list[str]]:
    """Many bugs break dominance, in the same words. It reads the diagnosed output in a child: hold no lock."""
    if not (result.failures and result.output):
        return {}
    from triage.compare.faults import explaining

    failures = list(filter(explaining.is_about_dominance, result.failures))
    if not failures:
        return {}
    try:
        causes = children.call(explaining.causes, result.output, failures, limits=limits)
    except (IRError, ChildError):
        return {}
    return dict.fromkeys(of_verifier(failure.message for failure in failures), causes)


def record(
    run: Run, signatures: Iterable[results.Signature], causes: Mapping[results.Signature, Sequence[str]] = {}
) -> None:
    """Files each fault of a run that has just failed. Call it with the case locked.

    A signature that has `causes` makes a fault for each.
    """
    for found in dict.fromkeys(signatures):
        for cause in causes.get(found) or [""]:
            fault = _fault(run, Signature(kind=found.kind, text=storable(found.text), cause=cause))
            Sighting.objects.create(run=run, fault=fault)
            build = run.implementation
            if reopens(fault.bucket, build):
                lock(fault.bucket)
                where = f"{build.label} {build.revision}".strip() if build.number > 1 else build.name
                reopen(fault.bucket, f"case {run.case_id} fails on {where}")


def convict(run: Run, signature: str, message: str, stage: str) -> None:
    """Makes a miscompile of a run whose output is valid. Call this and `acquit` with the case locked."""
    run.outcome, run.message, run.stage = results.Outcome.MISCOMPILE, storable(message), stage
    run.save(update_fields=["outcome", "message", "stage"])
    record(run, [results.Signature("miscompile", signature)])


def acquit(run: Run) -> None:
    run.outcome, run.message, run.stage = results.Outcome.OK, run.details.message, ""
    run.save(update_fields=["outcome", "message", "stage"])
    run.sightings.all().delete()


def _fault(run: Run, seen: Signature) -> Fault:
    """A new signature starts a bucket of its own, unless the case is known to have this fault under another."""
    digest = hashlib.sha256(f"{seen.key}\n{seen.cause}".removesuffix("\n").encode()).hexdigest()
    others = list(Fault.objects.filter(case=run.case_id).select_related("signature", "bucket").order_by("id"))
    if known := next((fault for fault in others if fault.signature.digest == digest), None):
        return known

    same_crash = _bucket_of_same_crash(run) if seen.kind == "stack" else None
    vague = next((fault for fault in others if fault.signature.key == seen.key and not fault.signature.cause), None)
    is_decided = vague is not None and not is_untouched(vague.bucket)

    def first_bucket() -> Bucket:
        return same_crash or (vague and _inherited(vague, seen)) or Bucket.objects.create(title=seen.bucket_title)

    defaults: dict[str, Any] = {"kind": seen.kind, "text": seen.text, "cause": seen.cause, "bucket": first_bucket}
    signature, _ = Signature.objects.get_or_create(digest=digest, defaults=defaults)
    bucket = vague.bucket if vague and is_decided else same_crash or signature.bucket
    return Fault.objects.create(case_id=run.case_id, signature=signature, bucket=bucket)


def _bucket_of_same_crash(run: Run) -> Bucket | None:
    """A case that crashes two LLVMs at one stage has one fault: where it ends, and what is exported, varies."""
    crashes = Fault.objects.filter(case=run.case_id, signature__kind="stack", sightings__run__stage=run.stage)
    first = crashes.select_related("bucket").order_by("id").first()
    return first.bucket if first else None


def _inherited(vague: Fault, seen: Signature) -> Bucket | None:
    """A bucket from before its causes were told apart goes on as that of the first cause which is found in it."""
    bucket = vague.bucket
    if vague.signature.bucket_id != bucket.pk or bucket.signatures.filter(text=seen.text).exclude(cause="").exists():
        return None
    if is_untouched(bucket):
        Bucket.objects.filter(pk=bucket.pk).update(title=seen.bucket_title)
    return bucket
