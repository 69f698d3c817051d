"""Holds a risky change until someone has labelled it."""

from collections.abc import Sequence

from kubeflow_eks.cli.diff import RISKY
from kubeflow_eks.github import programs
from kubeflow_eks.github.api import GitHub
from kubeflow_eks.github.event import BASE, PullRequest

LABEL = "risk-accepted"

_MARKER = "<!-- kubeflow-eks gate -->"


def decide(stacks: Sequence[str], pull_request: PullRequest, github: GitHub) -> tuple[str, bool]:
    """The verdict, and whether the pull request passes."""
    if LABEL in pull_request.labels:
        if _is_label_for_this_commit(pull_request, github):
            return f"The label {LABEL} accepts this change.", True
        if not pull_request.is_from_a_fork:
            github.remove_label(pull_request.number, LABEL)
    held = []
    for stack in stacks:
        status = programs.run(programs.KUBEFLOW_EKS, "diff", BASE, "--stack", stack, "--fail-on-risk").returncode
        if status:
            held.append(f"{stack} has risky changes" if status == RISKY else f"{stack} could not be compared")
    if not held:
        return "No stack has a risky change.", True
    return f"{'; '.join(held)}. Read the diffs above. To accept this commit, add the label {LABEL} anew.", False


def _is_label_for_this_commit(pull_request: PullRequest, github: GitHub) -> bool:
    """A label names no commit, and the run that would remove a stale one can be skipped. So a comment records it."""
    record = f"The label {LABEL} was added at commit {pull_request.commit}, and accepts no other."
    if pull_request.added_label == LABEL:
        if not pull_request.is_from_a_fork:  # A fork's token cannot write.
            github.upsert_comment(pull_request.number, _MARKER, record)
        return True
    comment = github.our_comment(pull_request.number, _MARKER)
    return bool(comment and record in comment["body"])
