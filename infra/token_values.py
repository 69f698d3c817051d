"""What each of the blueprint's tokens stands for. An add-on supplies its own, and the installer the roles'."""

import pulumi

from components.aws.cluster import Cluster
from components.aws.load_balancer import LoadBalancer
from components.aws.login import Login
from components.environment import Environment
from components.release import TokenValues
from infra.stores import Stores
from kubeflow_eks.manifests import tokens


def token_values(
    environment: Environment,
    vpc_id: pulumi.Input[str],
    cluster: Cluster,
    load_balancer: LoadBalancer,
    login: Login,
    stores: Stores,
) -> TokenValues:
    return {
        tokens.PARTITION: environment.partition,
        tokens.ACCOUNT: environment.account_id,
        tokens.REGION: environment.region,
        tokens.S3_HOST: f"s3.{environment.region}.{environment.dns_suffix}",
        tokens.ECR_HOST: environment.ecr_host,
        tokens.VPC_ID: vpc_id,
        tokens.CLUSTER_NAME: cluster.name,
        tokens.CLUSTER_ISSUER: cluster.pod_identity.issuer_url,
        tokens.HOST: load_balancer.host,
        tokens.TARGET_GROUP: load_balancer.target_group_arn,
        **login.token_values,
        tokens.BUCKET: stores.bucket.name,
        **{tokens.team_bucket(team): bucket.name for team, bucket in stores.team_buckets.items()},
        tokens.REDIS_HOST: stores.redis.host,
        **({tokens.DATABASE_HOST: stores.database.host} if stores.database else {}),
        **stores.secrets.token_values,
    }
