"""IAM roles, for AWS services and for Kubernetes service accounts."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pulumi
import pulumi_aws as aws

from kubeflow_eks.components.component import Component
from kubeflow_eks.components.environment import Environment
from kubeflow_eks.manifests.helpers.iam import Statement
from kubeflow_eks.settings.derived.names import PURPOSE_TAG, fingerprint, shortened

# IAM allows 64 characters, and Pulumi adds 8.
_LONGEST_ROLE_NAME = 56


def role_name(name: str) -> str:
    """The role's name, without Pulumi's random ending."""
    return shortened(name, _LONGEST_ROLE_NAME)


def policy_document(statements: Sequence[pulumi.Input[Statement]]) -> pulumi.Output[str]:
    """`Output.json_dumps` would make an Output of every word, and with many teams those would fill the memory."""
    awaited: list[Any] = []

    def noted(value: Any) -> Any:
        awaited.append(value)
        return value

    def text(values: list[Any]) -> str:
        known = iter(values)
        return json.dumps(_with_awaited(document, lambda _: next(known)))

    listed = [statements] if isinstance(statements, Mapping) else list(statements)
    document = _with_awaited({"Version": "2012-10-17", "Statement": listed}, noted)
    return pulumi.Output.all(*awaited).apply(text)


def _with_awaited(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy, with `change` applied to each key or value that is not plain data."""
    if isinstance(value, dict):
        return {_with_awaited(key, change): _with_awaited(each, change) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_with_awaited(each, change) for each in value]
    return value if isinstance(value, str | int | float | None) else change(value)


def trust_service(service: str, actions: Sequence[str] = ("sts:AssumeRole",)) -> Statement:
    return {"Effect": "Allow", "Principal": {"Service": service}, "Action": list(actions)}


def trust_tokens(provider_arn: pulumi.Input[str], issuer: str, subjects: str | Sequence[str]) -> Statement:
    """`issuer` has no scheme."""
    return {
        "Effect": "Allow",
        "Principal": {"Federated": provider_arn},
        "Action": ["sts:AssumeRoleWithWebIdentity"],
        "Condition": {"StringEquals": {f"{issuer}:aud": "sts.amazonaws.com", f"{issuer}:sub": subjects}},
    }


@dataclass(frozen=True)
class PodIdentity:
    """The cluster's token issuer, as IAM knows it (IRSA)."""

    provider_arn: pulumi.Input[str]
    issuer_url: pulumi.Input[str]

    def trust(self, namespace: str, service_account: str, *others: str) -> pulumi.Output[Statement]:
        subjects = [f"system:serviceaccount:{namespace}:{name}" for name in (service_account, *others)]
        subject = subjects if others else subjects[0]
        return pulumi.Output.from_input(self.issuer_url).apply(
            lambda url: trust_tokens(self.provider_arn, url.removeprefix("https://"), subject)
        )


class Role(Component):
    """An IAM role with its policies. It registers no outputs, which would cost a write of the state for each role."""

    arn: pulumi.Output[str]
    """Whatever takes this ARN waits for the role's policies, and is deleted before them."""
    resource: aws.iam.Role

    def __init__(
        self,
        name: str,
        *,
        environment: Environment,
        trust: pulumi.Input[Statement],
        purpose: str | None = None,
        statements: Sequence[pulumi.Input[Statement]] = (),
        policy_arns: Sequence[str] = (),
        session_seconds: int | None = None,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        super().__init__("aws:Role", name, opts)
        short_name = role_name(name)
        self.resource = aws.iam.Role(
            short_name,
            assume_role_policy=policy_document([trust]),
            max_session_duration=session_seconds,
            permissions_boundary=environment.permissions_boundary,
            # A role's name ends at random, so another account's policy can know it only by its tags.
            tags={**environment.tags, PURPOSE_TAG: purpose or name},
            opts=self.child(),
        )
        policies: list[pulumi.CustomResource] = [
            aws.iam.RolePolicyAttachment(
                f"{name}-{arn.rpartition('/')[2]}-{fingerprint(arn)}",
                role=self.resource.name,
                policy_arn=arn,
                opts=self.child(),
            )
            for arn in policy_arns
        ]
        if statements:
            document = policy_document(statements)
            policies.append(aws.iam.RolePolicy(short_name, role=self.resource.name, policy=document, opts=self.child()))
        self.arn = waiting_for(policies, self.resource.arn)


def waiting_for(resources: Sequence[pulumi.Resource], value: pulumi.Output[str]) -> pulumi.Output[str]:
    # A URN carries its resource as a dependency, and unlike an ID is known in every preview.
    return pulumi.Output.all(value, *(resource.urn for resource in resources)).apply(lambda known: str(known[0]))
