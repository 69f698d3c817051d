"""A private, versioned bucket."""

import pulumi
import pulumi_aws as aws

from kubeflow_eks.api import Environment


class Lake(pulumi.ComponentResource):
    def __init__(self, name: str, environment: Environment, opts: pulumi.ResourceOptions | None = None) -> None:
        super().__init__("acme:storage:Lake", name, None, opts)
        child, protected = pulumi.ResourceOptions(parent=self), environment.protect_data
        self.bucket = aws.s3.Bucket(
            name,
            force_destroy=not protected,
            tags=environment.tags,
            opts=child.merge(pulumi.ResourceOptions(protect=protected)),
        )
        aws.s3.BucketPublicAccessBlock(
            name,
            bucket=self.bucket.id,
            block_public_acls=True,
            block_public_policy=True,
            ignore_public_acls=True,
            restrict_public_buckets=True,
            opts=child,
        )
        aws.s3.BucketVersioning(name, bucket=self.bucket.id, versioning_configuration={"status": "Enabled"}, opts=child)
        self.register_outputs({"bucket": self.bucket.bucket})
