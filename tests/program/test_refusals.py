"""What stops a run before any resource exists."""

from dataclasses import replace

import pytest

from kubeflow_eks.findings import Refusal
from kubeflow_eks.review.recorder import record
from tests.stacks import OIDC, PROJECT, Account, config_of, resource_of

SECRET_ARN = "arn:aws:secretsmanager:eu-west-1:111122223333:secret:login-AbCdEf"
BY_ARN = {key: value for key, value in OIDC.items() if key != "clientSecret"} | {"clientSecretArn": SECRET_ARN}


def refused(config, **account):
    stand_ins = Account("eu-west-1", **account)
    with pytest.raises(Refusal) as refusal:
        record(config, "dev", "outlines", project=PROJECT, stand_ins=stand_ins)
    assert stand_ins.created == []
    return {finding.where: finding.problem for finding in refusal.value.findings}


def test_a_real_account_gets_no_example_value_and_no_outline():
    assert refused(config_of("staging"), account_id="444455556666").keys() == {
        "cluster.admins",
        "cluster.allowedCidrs",
        "ingress.host",
        "ingress.hostedZoneId",
        "teams.vision.owner",
        "KUBEFLOW_EKS_SOURCES",
    }


def test_a_region_with_too_few_zones():
    answers = {"getAvailabilityZones": {"names": ["eu-west-1a", "eu-west-1b"]}}
    assert refused(config_of("prod"), answers=answers) == {"network.zones": "is 3, but EKS can use only 2 in eu-west-1"}


def test_a_pool_with_no_sign_in_page():
    config = config_of(login={"userPoolId": "eu-west-1_AbCdEf123"})
    assert refused(config, answers={"getUserPool": {"domain": ""}}).keys() == {"login.userPoolId"}


def test_a_client_secret_with_no_value():
    answers = {"getSecretVersions": {"versions": []}}
    assert refused(config_of(login=BY_ARN), answers=answers) == {"login.clientSecretArn": "has no value"}


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("aws:assumeRoles", '[{"roleArn": "first"}, {"roleArn": "second"}]'),
        ("aws:assumeRoles", '[{"roleArn": "first", "externalId": "ml"}]'),
        ("aws:assumeRoleWithWebIdentity", '{"roleArn": "first"}'),
        ("aws:accessKey", "dummy"),
    ],
)
def test_a_sign_in_that_the_kubeconfig_cannot_repeat(key, value):
    config = config_of()
    assert "get-token" in refused(replace(config, values=config.values | {key: value}))[key]


def test_the_kubeconfig_signs_in_as_the_aws_provider_does():
    role = "arn:aws:iam::111122223333:role/deploy"
    config = config_of()
    config = replace(
        config, values=config.values | {"aws:profile": "ml", "aws:assumeRoles": f'[{{"roleArn": "{role}"}}]'}
    )
    kubeconfig = resource_of(record(config, "dev", "outlines", project=PROJECT), "providers:kubernetes").inputs[
        "kubeconfig"
    ]
    assert f'"profileName": "ml", "roleArn": "{role}"' in kubeconfig
