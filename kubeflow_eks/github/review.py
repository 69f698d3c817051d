"""One stack's comment on a pull request: its `check`, its diff and its preview."""

import re

from kubeflow_eks.github import programs
from kubeflow_eks.github.event import BASE, PullRequest
from kubeflow_eks.review.diff.markdown import COMMENT_LIMIT, code_block

_DIFF_BYTES = 32000
_ENDING_BYTES = 16000
_ENDING_LINES = 25
_OUR_OWN_WORDS = 1000
_PREVIEW = ("pulumi", "preview", "--diff", "--policy-pack", "policy", "--non-interactive", "--color", "never")


def marker(stack: str) -> str:
    return f"<!-- kubeflow-eks: {stack} -->"


def write(stack: str, pull_request: PullRequest, *, with_preview: bool) -> tuple[str, bool]:
    """The comment, and whether every step passed."""
    title = f"### Stack `{stack}` at {pull_request.commit[:7]}"
    checked = programs.run(programs.KUBEFLOW_EKS, "check", "--stack", stack)
    if checked.returncode:
        return _joined(title, _failure("kubeflow-eks check", checked.stderr)), False
    options = ["--max-length", str(_DIFF_BYTES), *(["--prices"] if with_preview else [])]
    diffed = programs.run(programs.KUBEFLOW_EKS, "diff", BASE, "--stack", stack, *options)
    # A base that cannot be planned must not block its own repair. The gate still asks for the label.
    diff = _failure("kubeflow-eks diff", diffed.stderr) if diffed.returncode else diffed.stdout or "No changes."
    if not with_preview:
        why = "A fork gets no credentials." if pull_request.is_from_a_fork else "It follows if the stack has roles."
        return _joined(title, diff, f"`pulumi preview` has not run. {why}"), True
    previewed = programs.run(*_PREVIEW, "--stack", stack)
    # A diff block colours a line only if its sign comes first.
    lines = [re.sub(r"^( +)([-+~])", r"\2\1", line) for line in (previewed.stdout + previewed.stderr).splitlines()]
    verdict = ":x: **`pulumi preview` failed.**" if previewed.returncode else "**`pulumi preview` passed.**"
    parts = [title, diff, verdict, _ending(lines)]
    if len(lines) > _ENDING_LINES:
        room = COMMENT_LIMIT - _OUR_OWN_WORDS - len(_joined(*parts).encode())
        parts += ["<details><summary>From its start</summary>", code_block(lines, room), "</details>"]
    return _joined(*parts), not previewed.returncode


def _ending(lines: list[str]) -> str:
    """Pulumi prints its errors and its totals last."""
    return code_block(lines[-_ENDING_LINES:], _ENDING_BYTES)


def _failure(command: str, output: str) -> str:
    return _joined(f":x: **`{command}` failed.**", code_block(output.splitlines(), _DIFF_BYTES))


def _joined(*parts: str) -> str:
    return "\n\n".join(part.strip() for part in parts) + "\n"
