"""What AWS may refuse later, but a running stack could have. These are notes, so that such a stack can still change."""

from collections.abc import Callable

from kubeflow_eks.findings import Findings
from kubeflow_eks.settings.stack import Settings

_NOTES: tuple[Callable[[Settings], Findings], ...] = ()


def aws_notes(settings: Settings) -> Findings:
    for note in _NOTES:
        yield from note(settings)
