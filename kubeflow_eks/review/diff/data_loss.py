"""What deletes data, or takes away what guards it."""

from collections.abc import Iterator

from kubeflow_eks.manifests.objects import dig
from kubeflow_eks.manifests.ownership import KEEP
from kubeflow_eks.resource_types import facts_of
from kubeflow_eks.review.diff.change import Change, Item

_OBJECTS_HOLD = {
    "Namespace": "everything in it, volumes included",
    "PersistentVolumeClaim": "its volume",
    "CustomResourceDefinition": "every object of its kind",
}
# Inputs that guard data while they are true, and while they are false.
_GUARDS = ("deletionProtection",)
_HAZARDS = ("forceDestroy", "forceDelete", "skipFinalSnapshot", "deleteAutomatedBackups")
_RETENTIONS = ("backupRetentionPeriod", "recoveryWindowInDays", "retentionInDays")


def losses(change: Change, is_replaced: bool) -> Iterator[str]:
    if not (old := change.old):
        return
    if (is_replaced or not change.new) and _held_by(old) and not _outlives_the_stack(old):
        refused = " (protected, so `up` will stop here)" if old.resource.protect and not old.is_in_a_release else ""
        yield f"is {'replaced' if is_replaced else 'deleted'}, with {_held_by(old)}{refused}"
    elif not change.new and old.resource.protect and old.resource.retain_on_delete and not old.is_in_a_release:
        yield "leaves the stack (protected, so `up` will stop here)"
    if change.new:
        yield from _weakenings(old, change.new)
    elif facts_of(old.kind).keeps_copies:
        yield "is deleted, so no further copies are kept"


def _held_by(item: Item) -> str:
    return _OBJECTS_HOLD.get(item.kind) or facts_of(item.kind).holds


def _outlives_the_stack(item: Item) -> bool:
    if item.is_in_a_release:
        return bool(dig(item.body, "metadata", "annotations", KEEP) == "keep")
    return item.resource.retain_on_delete


def _weakenings(old: Item, new: Item) -> Iterator[str]:
    if old.resource.protect and not new.resource.protect and not old.is_in_a_release:
        yield "is no longer protected"
    if _held_by(old) and _outlives_the_stack(old) and not _outlives_the_stack(new):
        yield "is no longer kept on deletion"
    if old.is_object:
        return
    for field in _GUARDS:
        if _is_on(old, field) and not _is_on(new, field):
            yield f"turns {field} off"
    for field in _HAZARDS:
        if _is_on(new, field) and not _is_on(old, field):
            yield f"turns {field} on"
    for field in _RETENTIONS:
        before, after = old.body.get(field), new.body.get(field)
        if before is not None and after is not None and after < before:
            yield f"lowers {field} from {before} to {after}"
    statuses = [dig(item.body, "versioningConfiguration", "status") for item in (old, new)]
    if statuses[0] == "Enabled" and statuses[1] != "Enabled":
        yield "stops keeping versions"


def _is_on(item: Item, field: str) -> bool:
    return item.body.get(field) in (True, "ACTIVE")
