"""The stack's own admission policies, judged by the real API server."""

import pytest

from kubeflow_eks.operate.cluster import Cluster
from kubeflow_eks.sandbox.cluster.api import ApiError
from kubeflow_eks.sandbox.cluster.kinds import Kind
from tests.sandbox.cluster.bench import eventually
from tests.sandbox.cluster.samples import definition
from tests.stacks import objects_of, plan_of

pytestmark = pytest.mark.sandbox

SCHEDULE = Kind("kubeflow.org/v1beta1", "ScheduledWorkflow", "scheduledworkflows", is_custom=True)
LATEST, PINNED = {"parameters": []}, {"spec": '{"kind": "Workflow"}'}


def test_a_schedule_must_name_a_version_but_an_earlier_one_can_be_switched_off(bench, namespace):
    def refusal(name, **spec):
        try:
            bench.api.apply(SCHEDULE, SCHEDULE.new(namespace, name, spec=spec), "test")
        except ApiError as error:
            return str(error)
        return ""

    bench.await_holding(bench.apply(definition(SCHEDULE)), "Established")
    assert refusal("earlier", enabled=True, workflow=LATEST) == ""
    policies = [item for item in objects_of(plan_of()) if item["kind"].startswith("ValidatingAdmissionPolicy")]
    listing = {"apiVersion": "v1", "kind": "List", "items": policies}
    Cluster(bench.kubeconfig.read_text()).kubectl("create", "--filename=-", stdin=listing)

    names = (f"latest-{attempt}" for attempt in range(10_000))
    assert "choose a version" in eventually(lambda: refusal(next(names), enabled=True, workflow=LATEST))
    assert "choose a version" in refusal("bare")
    assert refusal("pinned", enabled=True, workflow=PINNED) == ""
    assert refusal("earlier", enabled=True, workflow=LATEST, maxConcurrency=1) == ""
    assert refusal("earlier", workflow=LATEST) == ""
    assert "choose a version" in refusal("earlier", enabled=True, workflow=LATEST)
