"""Helm keeps each release in one Secret, and a Secret holds at most 1 MiB."""

import base64
import json
import zlib
from collections.abc import Iterator

from kubeflow_eks.findings import Finding
from kubeflow_eks.marks import masked
from kubeflow_eks.review.order.need import label
from kubeflow_eks.review.plan import RELEASE, Plan, Resource

LIMIT = 1024 * 1024
_NEAR = 0.95


def oversized_records(plan: Plan) -> Iterator[Finding]:
    for release in plan.of_type(RELEASE):
        record = _record(plan, release) if release in plan.objects else b""
        # Compressing takes time, and most records would fit without it.
        if len(record) > LIMIT // 2 and (size := _stored_size(record)) > _NEAR * LIMIT:
            problem = f"would have a record of about {size // 1024} KiB, and Helm's limit is {LIMIT // 1024}"
            yield Finding(label(release), problem, "Move some of its objects to another release.")


def record_size(plan: Plan, release: Resource) -> int:
    """An estimate, in bytes."""
    return _stored_size(_record(plan, release))


def _record(plan: Plan, release: Resource) -> bytes:
    """It has everything twice: as the chart's files or its values, and as the rendered manifest."""
    files = [path.read_bytes() for path in sorted((plan.project / release.inputs["chart"]).glob("*/*"))]
    values = json.dumps(masked(release.inputs["values"]), separators=(",", ":"))
    manifest = json.dumps(b"\n---\n".join(files).decode() + values)
    return b"".join([*map(base64.b64encode, files), values.encode(), manifest.encode()])


def _stored_size(record: bytes) -> int:
    return len(zlib.compress(record)) * 4 // 3
