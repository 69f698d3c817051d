"""Daily copies of the cluster's objects, and of every volume that it has made for a claim."""

import pulumi
import pulumi_aws as aws

from components.aws.iam import Role, trust_service
from components.aws.stores import BACKUP_DAYS
from components.component import Component
from components.environment import Environment
from kubeflow_eks.settings.names import STACK_TAG


class VolumeBackups(Component):
    vault_name: pulumi.Output[str]

    def __init__(self, name: str, *, environment: Environment, opts: pulumi.ResourceOptions | None = None) -> None:
        super().__init__("aws:VolumeBackups", name, opts)
        cluster, name = name, f"{name}-volumes"
        # AWS refuses to delete a vault that has backups. Left behind, they expire, and an empty vault is free.
        vault = aws.backup.Vault(
            name, kms_key_arn=environment.key_arn, tags=environment.tags, opts=self.child(retain_on_delete=True)
        )
        plan = aws.backup.Plan(
            name,
            rules=[
                {
                    "rule_name": "daily",
                    "target_vault_name": vault.name,
                    "schedule": "cron(0 3 * * ? *)",
                    "lifecycle": {"delete_after": BACKUP_DAYS},
                }
            ],
            tags=environment.tags,
            opts=self.child(),
        )
        role = Role(
            f"{name}-backup",
            environment=environment,
            purpose="backup",
            trust=trust_service("backup.amazonaws.com"),
            policy_arns=[environment.aws_policy("service-role/AWSBackupServiceRolePolicyForBackup")],
            opts=self.child(),
        )
        # The nodes' own disks have the first tag too. Only the EBS driver sets the second.
        tags = {STACK_TAG: pulumi.get_stack(), "ebs.csi.aws.com/cluster": "true"}
        aws.backup.Selection(
            name,
            plan_id=plan.id,
            iam_role_arn=role.arn,
            resources=[f"arn:{environment.partition}:ec2:*:*:volume/*"],
            conditions=[
                {"string_equals": [{"key": f"aws:ResourceTag/{key}", "value": value} for key, value in tags.items()]}
            ],
            opts=self.child(),
        )
        aws.backup.Selection(
            f"{cluster}-objects",
            plan_id=plan.id,
            iam_role_arn=role.arn,
            resources=[environment.arn("eks", f"cluster/{cluster}")],
            opts=self.child(),
        )
        self.vault_name = vault.name
        self.register_outputs({"vaultName": self.vault_name})
