"""The stack's artifact bucket, each team's own, and the permissions to them."""

from collections.abc import Sequence

import pulumi
import pulumi_aws as aws

from kubeflow_eks.components.aws.private_bucket import (
    encrypt,
    objects_in,
    principal_tag,
    refuse_teams,
    secure_bucket,
    set_lifecycle,
    set_policy,
    set_versioning,
)
from kubeflow_eks.components.component import Component
from kubeflow_eks.components.environment import Environment
from kubeflow_eks.manifests.helpers.iam import Statement, allow
from kubeflow_eks.manifests.helpers.stores import ARTIFACTS_PREFIX, team_prefix
from kubeflow_eks.settings.derived.names import STACK_TAG, TEAM_TAG, shortened

_OLD_VERSION_DAYS = 30
# S3 allows 63 characters, and Pulumi adds 8.
_LONGEST_NAME = 55


def bucket_access(arn: pulumi.Input[str], prefix: str, *, writes: bool) -> list[Statement]:
    """Lets a role list and read, or also write and delete, under a prefix. An empty one is the whole bucket."""
    actions = ["s3:GetObject", *(["s3:PutObject", "s3:DeleteObject", "s3:AbortMultipartUpload"] if writes else [])]
    # HeadBucket names no prefix, so only the right with no condition allows it.
    within = {"StringLike": {"s3:prefix": [f"{prefix}*"]}} if prefix else None
    return [
        allow(actions, [objects_in(arn, prefix)]),
        allow(["s3:ListBucket"], [arn], within),
        allow(["s3:GetBucketLocation"], [arn]),
    ]


def team_bucket_name(name: str) -> str:
    """The bucket's name, without Pulumi's random ending."""
    return shortened(name, _LONGEST_NAME)


def _refuse_others(bucket: aws.s3.Bucket, environment: Environment, *keys: str) -> list[Statement]:
    """Refuses a team's role that differs from the bucket in any of these tags."""
    own = {principal_tag(key): environment.tags[key] for key in keys if key in environment.tags}
    return [refuse_teams(bucket, {"StringNotEquals": {key: value}}) for key, value in own.items()]


def _keep_teams_to_their_prefix(bucket: aws.s3.Bucket) -> list[Statement]:
    prefix = team_prefix(f"${{{principal_tag(TEAM_TAG)}}}")
    elsewhere = {"StringNotLike": {"s3:prefix": f"{prefix}*"}}
    return [
        refuse_teams(bucket, Action=["s3:*"], NotResource=[bucket.arn, objects_in(bucket.arn, prefix)]),
        refuse_teams(bucket, elsewhere, NotAction=["s3:GetBucketLocation"], Resource=[bucket.arn]),
    ]


class Bucket(Component):
    name: pulumi.Output[str]
    arn: pulumi.Output[str]

    def access_to(self, prefix: str = "") -> Sequence[Statement]:
        """Lets a role list, read, write and delete everything, or under one prefix, which ends in a slash."""
        return bucket_access(self.arn, prefix, writes=True)


class ArtifactBucket(Bucket):
    """A private, encrypted S3 bucket, versioned while data is protected."""

    def __init__(self, name: str, *, environment: Environment, opts: pulumi.ResourceOptions | None = None) -> None:
        super().__init__("aws:ArtifactBucket", name, opts)
        name, protected = f"{name}-artifacts", environment.protect_data
        bucket = aws.s3.Bucket(
            name, force_destroy=not protected, tags=environment.tags, opts=self.child(protect=protected)
        )
        self.name, self.arn = bucket.bucket, bucket.arn
        secure_bucket(
            name,
            bucket,
            owner=self,
            versioned=protected,
            old_version_days=_OLD_VERSION_DAYS,
            refusals=[*_refuse_others(bucket, environment, STACK_TAG), *_keep_teams_to_their_prefix(bucket)],
            key_arn=environment.key_arn,
            archived_prefix=ARTIFACTS_PREFIX,
        )
        self.register_outputs({"name": self.name})


class TeamBucket(Bucket):
    """S3 encrypts a new bucket and blocks public access unasked. While data is protected, it outlives its team."""

    def __init__(
        self, name: str, *, environment: Environment, adopt: str | None, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("aws:TeamBucket", name, opts)
        name, protected = team_bucket_name(name), environment.protect_data
        is_kept = protected or bool(adopt)
        kept = self.child(retain_on_delete=is_kept)
        # Older versions of Pulumi refuse to import what differs from its inputs.
        as_found = ["forceDestroy", "tags", "tagsAll"] if adopt else None
        bucket = aws.s3.Bucket(
            name,
            bucket=adopt,
            force_destroy=not protected,
            tags=environment.tags,
            opts=kept.merge(pulumi.ResourceOptions(protect=protected, import_=adopt, ignore_changes=as_found)),
        )
        self.name, self.arn = bucket.bucket, bucket.arn
        set_policy(name, bucket, _refuse_others(bucket, environment, STACK_TAG, TEAM_TAG), kept)
        if environment.key_arn:
            encrypt(name, bucket, environment.key_arn, kept)
        versioning = [set_versioning(name, bucket, True, kept)] if protected else []
        last = self.child(after=versioning, retain_on_delete=is_kept)
        set_lifecycle(name, bucket, _OLD_VERSION_DAYS, ARTIFACTS_PREFIX, last)
        # It registers no outputs, which would cost a write of the state for each team.
