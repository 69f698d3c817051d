"""Tokens stand in the blueprint for values that AWS has yet to supply.

A token is a plain word, so it survives YAML, embedded documents and patches. It is never a key, a name, a number or
a secret, and its value needs no escaping.
"""

import re

PATTERN = re.compile(r"AWSVALUE_[a-z0-9.-]+_END")


def token(*name: str) -> str:
    return f"AWSVALUE_{'.'.join(name)}_END"


PARTITION = token("partition")
ACCOUNT = token("account")
REGION = token("region")
VPC_ID = token("vpc-id")
CLUSTER_NAME = token("cluster-name")
CLUSTER_ISSUER = token("cluster-issuer")
DATABASE_HOST = token("database-host")
REDIS_HOST = token("redis-host")
BUCKET = token("bucket")
S3_HOST = token("s3-host")
ECR_HOST = token("ecr-host")
HOST = token("host")
TARGET_GROUP = token("target-group")
LOGIN_ISSUER = token("login-issuer")
LOGIN_CLIENT_ID = token("login-client-id")
LOGIN_DOMAIN = token("login-domain")
LOG_GROUP = token("log-group")
FILE_SYSTEM = token("file-system")
ALERT_TOPIC = token("alert-topic")


def arn(service: str, resource: str) -> str:
    return f"arn:{PARTITION}:{service}:{REGION}:{ACCOUNT}:{resource}"


def service_host(service: str) -> str:
    """As `kms:ViaService` has it, in every partition."""
    return f"{service}.{REGION}.amazonaws.com"


def role_arn(namespace: str, service_account: str) -> str:
    return token("role", namespace, service_account)


def team_bucket(team: str) -> str:
    return token("team-bucket", team)


def shared_volume(team: str) -> str:
    return token("shared-volume", team)


def secret_version(secret: str) -> str:
    return token("secret-version", secret)


def secret_arn(secret: str) -> str:
    return token("secret-arn", secret)
