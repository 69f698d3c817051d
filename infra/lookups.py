"""What the lookups share."""

from collections.abc import Iterator
from contextlib import contextmanager

from kubeflow_eks.findings import Finding, Refusal


@contextmanager
def as_finding(where: str, fix: str) -> Iterator[None]:
    try:
        yield
    except Refusal:
        raise
    except Exception as error:  # The SDK raises a bare Exception for a failed lookup.
        raise Refusal(Finding(where, f"could not be looked up: {' '.join(str(error).split())}", fix)) from error
