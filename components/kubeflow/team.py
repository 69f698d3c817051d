"""One team: its roles in AWS, its Namespace, its people and its Profile."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pulumi
import pulumi_aws as aws

from kubeflow_eks.components.aws.bucket import ArtifactBucket, TeamBucket, bucket_access
from kubeflow_eks.components.aws.iam import policy_document
from kubeflow_eks.components.aws.pod_roles import PodRoles
from kubeflow_eks.components.component import Component
from kubeflow_eks.components.environment import Environment
from kubeflow_eks.components.release import Installer, PlaceholderValues
from kubeflow_eks.manifests.addons.efs import CLAIM, claim_key
from kubeflow_eks.manifests.helpers.iam import Statement, key_use, merged
from kubeflow_eks.manifests.helpers.stores import team_prefix
from kubeflow_eks.manifests.teams.namespaces import (
    DEFAULT_ACCOUNT,
    EDITOR,
    OWNERS_BINDING,
    accounts_with_role,
    release_name,
)
from kubeflow_eks.settings.derived.names import BUCKETS_TAG, STACK_TAG, fingerprint
from kubeflow_eks.settings.models.teams import TeamSettings


class Team(Component):
    """One team of `platform.teams`."""

    namespace: str
    """Its Kubernetes namespace, which has the team's name."""
    role_arn: pulumi.Output[str]
    """The IAM role of its notebooks, pipelines and jobs."""
    role_name: pulumi.Output[str]
    """The same role, as `aws.iam.RolePolicy` takes it."""
    bucket: pulumi.Output[str]
    """The name of its own bucket, which has its runs' artifacts and logs."""
    artifacts: pulumi.Output[str]
    """The `s3://` address in the stack's bucket under which the team can read and write too."""

    def __init__(
        self,
        name: str,
        settings: TeamSettings,
        *,
        installer: Installer,
        roles: PodRoles,
        bucket: ArtifactBucket,
        own_bucket: TeamBucket,
        namespace_needs: Sequence[pulumi.Resource],
        release_needs: Sequence[pulumi.Resource],
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        """The team's objects wait for its Namespace, so that the state lists the apps only once for each team."""
        super().__init__("kubeflow:Team", name, opts)
        environment, prefix = roles.environment.for_team(name, settings.tags), team_prefix(name)

        def make_role(
            purpose: str, namespace: str, account: str, statements: Sequence[pulumi.Input[Statement]], **options: Any
        ) -> PlaceholderValues:
            options = {"environment": environment, "purpose": purpose, "opts": self.child(), **options}
            return roles.create(f"{purpose}-{name}", namespace, account, statements, **options)

        s3 = environment.service_host("s3")
        others = accounts_with_role(name, installer.blueprint.service_accounts[name])
        access = [*bucket.access_to(prefix), *own_bucket.access_to(), *key_use(environment.key_arn, s3, writes=True)]
        access += merged(_other_buckets(settings, environment.partition))
        access += [_not_the_platforms_own(environment)] if settings.policy_arns else []
        tagged = _with_listed_buckets(environment, settings)
        role = make_role(
            "team", name, EDITOR, access, also_for=others, policy_arns=settings.policy_arns, environment=tagged
        )
        installer = replace(installer.with_values(role), make_role=make_role)
        # The stack owns the Namespace, so that deleting the Profile does not delete the team's volumes.
        namespace = installer.single(
            f"Namespace/{name}", self.child(after=namespace_needs, protect=roles.environment.protect_data)
        )
        release = installer.release(release_name(name), self.child(after=[namespace, *release_needs]))
        inside = self.child(after=[namespace], deleted_with=namespace)
        installer.single(f"ServiceAccount/{name}/{DEFAULT_ACCOUNT}", inside, f"{name}-{DEFAULT_ACCOUNT}")
        installer.single(f"RoleBinding/{name}/{OWNERS_BINDING}", inside, f"{name}-owner")
        if claim_key(name) in installer.blueprint.singles:
            # The claim is deleted with the namespace. Alone, it would wait for the notebooks that mount it.
            installer.single(claim_key(name), inside, f"{name}-{CLAIM}")
        # The Profile comes last, or its controller would make the service account that Helm is about to make.
        installer.single(f"Profile/{name}", self.child(after=[release]))
        (role_arn,) = role.values()
        self._blueprint = installer.blueprint
        self.namespace, self.role_arn = name, pulumi.Output.from_input(role_arn)
        self.role_name = self.role_arn.apply(lambda arn: arn.rpartition("/")[2])
        self.bucket = own_bucket.name
        self.artifacts = pulumi.Output.concat("s3://", bucket.name, "/", prefix)
        self.register_outputs(self.summary)

    def grant(
        self, name: str, statements: Sequence[pulumi.Input[Statement]], opts: pulumi.ResourceOptions | None = None
    ) -> aws.iam.RolePolicy:
        """Adds these IAM statements to the team's role, as an inline policy. `name` tells one grant from another."""
        # The policy is not a child of the team, because the resource that it grants may itself wait for the team.
        document = policy_document(statements)
        # The grant science-lake of the team data must not be named as the grant lake of the team data-science is.
        plain = f"{self.namespace}-{name}"
        hyphens = (at for at in range(len(self.namespace) + 1, len(plain)) if plain[at] == "-")
        is_shared = any(f"Profile/{plain[:at]}" in self._blueprint.singles for at in hyphens)
        unique = f"{self.namespace}.{name}" if is_shared else plain
        return aws.iam.RolePolicy(f"team-{unique}", role=self.role_name, policy=document, opts=opts)

    @property
    def summary(self) -> dict[str, pulumi.Input[str]]:
        return {
            "namespace": self.namespace,
            "roleArn": self.role_arn,
            "bucket": self.bucket,
            "artifacts": self.artifacts,
        }


def _other_buckets(settings: TeamSettings, partition: str) -> Iterator[Statement]:
    for bucket in settings.buckets:
        writes = bucket.access == "write"
        yield from bucket_access(f"arn:{partition}:s3:::{bucket.name}", bucket.prefix, writes=writes)
        yield from key_use(bucket.key_arn, "s3.*.amazonaws.com", writes=writes)


def _with_listed_buckets(environment: Environment, settings: TeamSettings) -> Environment:
    """The policies of a stack's buckets read this tag of a team's role, whichever stack the team is in."""
    listed = " ".join(sorted({fingerprint(bucket.name) for bucket in settings.buckets}))
    return replace(environment, tags={**environment.tags, BUCKETS_TAG: listed}) if listed else environment


def _not_the_platforms_own(environment: Environment) -> Statement:
    """A broad policy must not open the database's passwords, every pod's log, or other teams' EFS folders."""
    kinds = {
        "secretsmanager": "secret:kubeflow-*",
        "logs": "log-group:/aws/eks/kubeflow-*",
        "elasticfilesystem": "file-system/*",
    }
    return {
        "Effect": "Deny",
        "Action": [f"{service}:*" for service in kinds],
        "Resource": [f"arn:{environment.partition}:{service}:*:*:{kind}" for service, kind in kinds.items()],
        "Condition": {"Null": {f"aws:ResourceTag/{STACK_TAG}": "false"}},
    }
