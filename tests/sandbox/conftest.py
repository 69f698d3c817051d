import os
import tempfile

import pytest
from pulumi.runtime.proto import provider_pb2 as pb

from kubeflow_eks.sandbox import processes
from kubeflow_eks.sandbox.emulator import running_emulator
from kubeflow_eks.sandbox.environment import environment
from kubeflow_eks.sandbox.plugins.bridge.provider import Bridge
from kubeflow_eks.sandbox.state import Sandbox
from kubeflow_eks.tools import TERRAFORM_AWS
from kubeflow_eks.wire import to_wire
from tests.sandbox.driver import Driver


@pytest.fixture
def sandbox(tmp_path):
    """A sandbox that has not been started, and is stopped after the test."""
    driver = Driver(tmp_path)
    yield driver
    driver.down()


@pytest.fixture(scope="module")
def shared_sandbox(tmp_path_factory):
    """The same, for the tests of one module."""
    driver = Driver(tmp_path_factory.mktemp("shared"))
    yield driver
    driver.down()


@pytest.fixture(scope="module")
def bridge(tmp_path_factory):
    TERRAFORM_AWS.install()
    folder, [port] = tmp_path_factory.mktemp("bridge"), processes.free_ports(1)
    with tempfile.TemporaryDirectory(dir="/tmp") as temporary, pytest.MonkeyPatch.context() as patch:
        inside = environment(Sandbox(str(folder), "bridge", "stack", "eu-west-1", port, temporary))
        with running_emulator(folder / "emulator.log", port, "eu-west-1", inside):
            patch.setattr(os, "environ", inside)
            bridge = Bridge("aws")
            bridge.Configure(pb.ConfigureRequest(args=to_wire({"region": "eu-west-1"})), None)
            yield bridge
            bridge.close()
