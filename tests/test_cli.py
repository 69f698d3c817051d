"""What all the commands have in common."""

import subprocess
import sys

import pytest
from click.testing import CliRunner

from kubeflow_eks.cli import commands


def run(*arguments):
    return CliRunner().invoke(commands, arguments, terminal_width=78)


def test_each_command_has_a_whole_summary_and_an_example():
    assert "...\n" not in run("--help").output.partition("Commands:")[2]
    for name in commands.commands:
        assert f"  kubeflow-eks {name} " in run(name, "--help").output.partition("Example")[2]


def test_the_help_imports_nothing_slow():
    listing = "import sys, kubeflow_eks.cli; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", listing], text=True).split()
    assert {"boto3", "httpx", "pulumi", "pydantic", "yaml"}.isdisjoint(imported)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["check", "--stack", ""], "it is empty"),
        (["check", "--stack", "company/prod"], "give the name alone"),
        (["check", "--stack", "dev", "--file", "Pulumi.dev.yaml"], "not both"),
        (["doctor", "--policy", "--skip", "admins"], "not both"),
        (["images", "--copy", "--pairs"], "only one"),
    ],
)
def test_a_misuse_is_refused(arguments, words):
    result = run(*arguments)
    assert (result.exit_code, words in result.output) == (2, True)
