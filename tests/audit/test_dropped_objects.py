"""Some of upstream's objects are left out. Their controllers do without them only while these switches are off."""

import json

import pytest

from tests.access.pods import environment_of
from tests.stacks import object_of, objects_of, plan_of

pytestmark = pytest.mark.upstream


@pytest.fixture
def plan():
    return plan_of(sources="upstream")


def test_kserve_does_not_ask_for_local_model_caches(plan):
    """With it on, the webhook lists them for every InferenceService, and would refuse each one."""
    definitions = [item["metadata"]["name"] for item in objects_of(plan, "CustomResourceDefinition")]
    assert "localmodelcaches.serving.kserve.io" not in definitions
    config = object_of(plan, "ConfigMap", "inferenceservice-config")["data"]
    assert json.loads(config["localModel"])["enabled"] is False


def test_knative_does_not_ask_for_its_routing_certificate(plan):
    """With either on, the activator exits for want of the certificate's Secret."""
    assert "routing-serving-certs" not in [item["metadata"]["name"] for item in objects_of(plan, "Certificate")]
    assert not {"system-internal-tls", "internal-encryption"} & set(
        object_of(plan, "ConfigMap", "config-network")["data"]
    )


def test_pipelines_api_server_has_the_variables_of_the_service_that_is_gone(plan):
    """It reads both at start, and exits if either is unset."""
    given = environment_of(plan, "ml-pipeline")
    assert "ml-pipeline-visualizationserver" not in [item["metadata"]["name"] for item in objects_of(plan, "Service")]
    assert [given[f"ML_PIPELINE_VISUALIZATIONSERVER_SERVICE_{part}"] for part in ("HOST", "PORT")] == ["", ""]


def test_schedules_are_restricted_only_while_the_pinned_pipelines_needs_it(plan):
    (server,) = object_of(plan, "Deployment", "ml-pipeline")["spec"]["template"]["spec"]["containers"]
    assert ":2.16." in server["image"], "2.17 records every schedule's trigger: remove `_schedules_name_a_version`."
    assert object_of(plan, "ValidatingAdmissionPolicyBinding", "schedules-name-a-version")
