"""What the program assumes of the AWS provider, asked of the real one."""

import pytest
from pulumi.runtime.proto import provider_pb2 as pb

from kubeflow_eks.wire import from_wire, to_wire
from tests.sandbox.bridged import VPC, Resource

pytestmark = pytest.mark.sandbox

# pulumi-eks makes the kubeconfig and the issuer from these. If one were unknown, a preview would replace every release.
IDENTITY = ("arn", "name", "endpoint", "certificateAuthority", "identities")


def test_a_preview_of_a_cluster_update_still_knows_the_cluster(bridge):
    vpc = Resource(bridge, VPC, cidrBlock="10.0.0.0/16")
    subnets = [
        Resource(bridge, "aws:ec2/subnet:Subnet", vpcId=vpc.id, cidrBlock=cidr, availabilityZone=zone).id
        for cidr, zone in (("10.0.0.0/24", "eu-west-1a"), ("10.0.1.0/24", "eu-west-1b"))
    ]
    inputs = {
        "name": "updated",
        "version": "1.35",
        "roleArn": "arn:aws:iam::111122223333:role/cluster",
        "vpcConfig": {"subnetIds": subnets},
    }
    cluster = Resource(bridge, "aws:eks/cluster:Cluster", **inputs)
    narrowed = {"subnetIds": subnets, "publicAccessCidrs": ["203.0.113.0/24"]}
    news = cluster.checked(inputs | {"version": "1.36", "tags": {"a": "b"}, "vpcConfig": narrowed})
    request = pb.UpdateRequest(
        id=cluster.id, urn=cluster.urn, olds=to_wire(cluster.outputs), news=to_wire(news), preview=True
    )
    previewed = from_wire(bridge.Update(request, None).properties)
    assert previewed["version"] == "1.36"
    for name in IDENTITY:
        assert previewed[name] == cluster.outputs[name], name
        assert previewed[name], name
    assert previewed["vpcConfig"]["clusterSecurityGroupId"] == cluster.outputs["vpcConfig"]["clusterSecurityGroupId"]


def test_a_clients_style_is_made_kept_and_deleted(bridge):
    pool = Resource(bridge, "aws:cognito/userPool:UserPool")
    client = Resource(bridge, "aws:cognito/userPoolClient:UserPoolClient", userPoolId=pool.id)
    inputs = {"userPoolId": pool.id, "clientId": client.id, "useCognitoProvidedValues": True}
    style = Resource(bridge, "aws:cognito/managedLoginBranding:ManagedLoginBranding", **inputs)
    assert style.refresh()
    assert style.diff(**inputs).changes == pb.DiffResponse.DIFF_NONE
    assert style.diff(**inputs | {"clientId": "another"}).replaces == ["clientId"]
    style.delete()
    assert not style.refresh()


def test_the_classic_pages_are_no_change_on_a_second_run(bridge):
    pool = Resource(bridge, "aws:cognito/userPool:UserPool")
    inputs = {"userPoolId": pool.id, "domain": "kubeflow-classic", "managedLoginVersion": 1}
    domain = Resource(bridge, "aws:cognito/userPoolDomain:UserPoolDomain", **inputs)
    assert domain.diff(**inputs).changes == pb.DiffResponse.DIFF_NONE
