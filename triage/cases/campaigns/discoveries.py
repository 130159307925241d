"""What a campaign keeps of its failures, and what has become of each since."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from triage import intake
from triage.cases import overview, reductions, reviews, submission
from triage.cases.models import Bucket, Campaign, Case, Discovery, Fault, Priority, Signature
from triage.cases.storage.storable import storable
from triage.judging import wording
from triage.running.pipelines import STANDARD_PIPELINE

if TYPE_CHECKING:
    from triage.generate import Program, cpp

    from .trials import DatedFailure


def keep_if_new(campaign: Campaign, program: "Program | cpp.Program", failure: "DatedFailure") -> None:
    """Stores the program, which has it bucketed and run on every version, and has it reduced. Lock the campaign."""
    implementation, signature, last_good = failure.implementation, failure.signature, failure.last_good
    key = storable(signature.key)
    if campaign.discoveries.filter(signature=key, implementation=implementation, last_good=last_good).exists():
        return
    sibling = campaign.discoveries.filter(signature=key).first()
    is_known = Signature.objects.filter(kind=signature.kind, text=storable(signature.text)).exists()
    draft = failure.draft or submission.Draft.of(program.name, intake.Report(program.text, STANDARD_PIPELINE))
    ((case, _),) = submission.store([draft], origin=Case.Origin.GENERATED, priority=Priority.BACKGROUND)
    if failure.expected is not None:
        reviews.decide(case, expected=failure.expected, priority=Priority.BACKGROUND)
    Discovery.objects.create(
        campaign=campaign,
        case=case,
        reduction=reductions.start(case, implementation, key, Priority.BACKGROUND, is_of_source=case.has_unit),
        implementation=implementation,
        signature=key,
        last_good=last_good,
        command=program.command,
        seconds=campaign.seconds,
        is_new=sibling.is_new if sibling else not is_known,
    )


@dataclass(frozen=True)
class DiscoveryStatus:
    """`case` is the reduced one once there is one, and None if all are deleted. `programs` had the same signature."""

    discovery: Discovery
    case: Case | None
    bucket: Bucket | None
    programs: int
    done: bool

    @property
    def fault(self) -> str:
        return self.bucket.title if self.bucket else wording.title(self.discovery.signature)


def statuses(*campaigns: Campaign) -> list[DiscoveryStatus]:
    """In the order in which their signatures were found. The number of queries is fixed."""
    hits = {campaign.pk: campaign.hits for campaign in campaigns}
    related = ("case", "remnant", "implementation", "reduction__result")
    found = list(Discovery.objects.filter(campaign__in=campaigns).select_related(*related))
    shown = {each: (each.reduction and each.reduction.result) or each.case or each.remnant for each in found}
    cases = [case for case in (*(discovery.case for discovery in found), *shown.values()) if case]
    unfinished = {row.case for row in overview.rows(cases) if not row.done}
    faults = Fault.objects.filter(case__in=cases).select_related("signature", "bucket")
    buckets = {(fault.case_id, fault.signature.key): fault.bucket for fault in faults}
    firsts = {(each.campaign_id, each.signature): each.pk for each in reversed(found)}
    return [
        DiscoveryStatus(
            discovery,
            shown[discovery],
            buckets.get((discovery.case_id or discovery.remnant_id or 0, discovery.signature)),
            hits[discovery.campaign_id].get(discovery.signature, 1),  # it may be newer than the campaign's counts
            done=(not discovery.reduction or discovery.reduction.done)
            and not unfinished & {discovery.case, shown[discovery]},
        )
        for discovery in sorted(found, key=lambda each: firsts[each.campaign_id, each.signature])
    ]
