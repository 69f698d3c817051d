import os
from dataclasses import dataclass

import pytest

from kubeflow_eks.review.plan import Plan
from kubeflow_eks.review.recorder import record
from tests.programs import stack
from tests.programs.runner import images
from tests.programs.runner.account import InEmulator, serving_stores
from tests.programs.runner.install import Installation
from tests.programs.runner.network import ISOLATED
from tests.programs.runner.world import REGION, World, running_world
from tests.servers.provider import Provider
from tests.stacks import PROJECT, config_of, skip_without_upstream

# Every other program waits for what one of these makes.
_FOUNDATIONS = ("cert-manager", "external-secrets", "library/mysql", "profile-controller", "access-management")
_REPORT = pytest.StashKey[list]()


@dataclass(frozen=True)
class Platform:
    world: World
    plan: Plan
    installation: Installation
    issuer: Provider

    @property
    def bucket(self):
        return self.plan.outputs["teams"][stack.TEAM]["bucket"]

    def needs(self, *words):
        """Skips the test unless each image with one of these words in its name can be had."""
        for word in words:
            found = [image for name, image in self.world.node.images.items() if word in name]
            assert found, f"No image has {word} in its name."
            if lacking := [image.place for image in found if image.fault]:
                pytest.skip(f"no image at {lacking[0]}")


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    if not os.environ.get(ISOLATED):
        pytest.skip("it needs namespaces of its own: run `make test-programs`")
    with running_world(tmp_path_factory.mktemp("world")) as running:
        yield running


@pytest.fixture(scope="session")
def platform(world, pytestconfig):
    skip_without_upstream()
    world.node.images |= (pulled := images.pulled())
    account = InEmulator(REGION, emulator=world.emulator)
    world.aws.plan = plan = record(config_of(**stack.SETTINGS), "dev", "upstream", project=PROJECT, stand_ins=account)
    for name, value in stack.SECRETS.items():
        world.emulator.client("secretsmanager").create_secret(Name=name, SecretString=value)
    installation = Installation(world, plan)
    with serving_stores(world, plan) as issuer:
        made = Platform(world, plan, installation, issuer)
        try:
            if pytestconfig.getoption("every_image", False):
                assert not [image.fault for image in pulled.values() if image.fault]
            made.needs(*_FOUNDATIONS)
            installation.run()
            yield made
        finally:
            pytestconfig.stash[_REPORT] = _report(pulled, world.node)


def _report(pulled, node):
    def verdict(name, image):
        return "ran" if name in node.started else "not run: no image" if image.fault else "not run: no pod started"

    lines = sorted(f"{verdict(name, image):<24} {image.place}" for name, image in pulled.items())
    return [*lines, "No sidecar or DaemonSet is ever run.", f"The pods' logs are in {node.folder}"]


def pytest_addoption(parser):
    parser.addoption("--every-image", action="store_true", help="Fail if an image cannot be had.")


def pytest_terminal_summary(terminalreporter, config):
    if lines := config.stash.get(_REPORT, None):
        terminalreporter.section("programs")
        terminalreporter.line("\n".join(lines))
