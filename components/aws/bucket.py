"""The artifact bucket, and the rights to its prefixes."""

from collections.abc import Sequence

import pulumi
import pulumi_aws as aws

from components.aws.private_bucket import secure_bucket
from components.component import Component
from components.environment import Environment
from kubeflow_eks.manifests.iam import Statement, allow

_OLD_VERSION_DAYS = 30


class ArtifactBucket(Component):
    """A private, encrypted S3 bucket, versioned while data is protected."""

    name: pulumi.Output[str]
    arn: pulumi.Output[str]

    def __init__(self, name: str, *, environment: Environment, opts: pulumi.ResourceOptions | None = None) -> None:
        super().__init__("aws:ArtifactBucket", name, opts)
        name, protected = f"{name}-artifacts", environment.protect_data
        bucket = aws.s3.Bucket(
            name, force_destroy=not protected, tags=environment.tags, opts=self.child(protect=protected)
        )
        self.name, self.arn = bucket.bucket, bucket.arn
        secure_bucket(name, bucket, owner=self, versioned=protected, old_version_days=_OLD_VERSION_DAYS)
        self.register_outputs({"name": self.name})

    def access_to(self, prefix: str) -> Sequence[Statement]:
        """Lets a role list, read, write and delete under one prefix, which ends in a slash."""
        actions = ["s3:GetObject", "s3:PutObject", "s3:DeleteObject", "s3:AbortMultipartUpload"]
        return [
            allow(actions, [self._objects(prefix)]),
            allow(["s3:ListBucket"], [self.arn], {"StringLike": {"s3:prefix": [f"{prefix}*"]}}),
            allow(["s3:GetBucketLocation"], [self.arn]),
        ]

    def reading(self, prefix: str) -> Sequence[Statement]:
        """Lets a role read, by name, what is under one prefix."""
        return [allow(["s3:GetObject"], [self._objects(prefix)])]

    def _objects(self, prefix: str) -> pulumi.Output[str]:
        return pulumi.Output.concat(self.arn, f"/{prefix}*")
