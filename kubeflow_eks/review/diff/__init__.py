"""What changes between two plans, field by field, and which of the changes deserve a second look."""

from dataclasses import dataclass

from kubeflow_eks.review.diff import access, data_loss, interruptions, replacement
from kubeflow_eks.review.diff.change import Change, changes_between
from kubeflow_eks.review.plan import Plan

LOSES_DATA = "Loses data, or its protection"
INTERRUPTS = "Ends nodes or pods, or signs people out"
REPLACED = "Is replaced"
IMMUTABLE = "Changes an immutable field"
WIDENS_ACCESS = "Widens access"


@dataclass(frozen=True)
class Risk:
    heading: str
    subject: str
    reason: str


@dataclass(frozen=True)
class Diff:
    changes: list[Change]
    risks: list[Risk]
    """The gravest first."""
    notes: tuple[str, ...] = ()


def compare(before: Plan, after: Plan, notes: tuple[str, ...] = ()) -> Diff:
    pairs = changes_between(before, after)
    changes = [pair for pair in pairs if pair.differs]
    replaced = replacement.replaced(pairs)
    reasons = {
        LOSES_DATA: [(pair, why) for pair in pairs for why in data_loss.losses(pair, pair in replaced)],
        INTERRUPTS: sorted(interruptions.interruptions(pairs, replaced), key=lambda found: found[1]),
        REPLACED: list(replaced.items()),
        IMMUTABLE: [(change, why) for change in changes for why in replacement.refused_updates(change)],
        WIDENS_ACCESS: list(access.widenings(changes)),
    }
    risks = [Risk(heading, change.label, why) for heading, found in reasons.items() for change, why in found]
    return Diff(changes, list(dict.fromkeys(risks)), notes)
