"""Each app's login to RDS: its Secret, and the Job that makes its user and databases."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from kubeflow_eks.manifests.foundations import database_tls
from kubeflow_eks.manifests.foundations.external_secrets import external_secret, remote
from kubeflow_eks.manifests.helpers import placeholders
from kubeflow_eks.manifests.helpers.documents import Object
from kubeflow_eks.manifests.helpers.objects import new
from kubeflow_eks.manifests.helpers.stores import ADMIN, MYSQL_PORT, DatabaseUser
from kubeflow_eks.manifests.helpers.workloads import NO_SIDECAR, from_secret, restricted, set_env
from kubeflow_eks.manifests.layout import Layout
from kubeflow_eks.settings import Settings

REQUIRE_TLS = "require-tls"

_FEWEST_CONNECTIONS = 30
_CONNECTIONS_STEP = 64
_CLIENT_IMAGE = "public.ecr.aws/docker/library/mysql:8.4.7"
_SCRIPT = Path(__file__).with_name("database.sh")


def add_users(layout: Layout, users: Sequence[DatabaseUser], settings: Settings) -> None:
    region = settings.region
    if users:
        layout.singles.add(_secret(ADMIN), _require_tls(users, region))
    for user in users:
        layout.singles.add(_secret(user), _job(user, _most_connections(user, settings), region))


def job_name(user: DatabaseUser) -> str:
    return f"{user.app}-database"


def migration_name(user: DatabaseUser) -> str:
    return f"{user.app}-migration"


def _secret(user: DatabaseUser) -> Object:
    keys = {field: remote(user.secret, field) for field in ("username", "password")}
    return external_secret("kubeflow", user.kubernetes_secret, keys)


def _as_admin() -> dict[str, Object]:
    secret = ADMIN.kubernetes_secret
    return {"ADMIN_USER": from_secret(secret, "username"), "MYSQL_PWD": from_secret(secret, "password")}


def _most_connections(user: DatabaseUser, settings: Settings) -> int:
    """The teams' servers each keep a connection or two, however many teams there are."""
    share = max(round(user.share * settings.database.connections), _FEWEST_CONNECTIONS)
    for_teams = 4 * len(settings.teams) if user.team_prefix else 0
    # A new limit runs the Job again, so it grows in steps and not with each team.
    return share if for_teams <= share else math.ceil(for_teams / _CONNECTIONS_STEP) * _CONNECTIONS_STEP


def _job(user: DatabaseUser, connections: int, region: str) -> Object:
    variables: dict[str, str | Object] = {
        **_as_admin(),
        "APP_USER": from_secret(user.kubernetes_secret, "username"),
        "APP_PASSWORD": from_secret(user.kubernetes_secret, "password"),
        "APP_DATABASES": " ".join(user.databases),
        "APP_CONNECTIONS": str(connections),
        **({"TEAM_PREFIX": user.team_prefix} if user.team_prefix else {}),
    }
    return client_job(job_name(user), _SCRIPT.read_text(encoding="utf-8"), variables, region)


def _require_tls(users: Sequence[DatabaseUser], region: str) -> Object:
    """Only for a server from before 0.3.0. Its own parameter would change first, and cut off apps that use no TLS."""
    accounts = ", ".join(f"'{user.name}'@'%'" for user in (ADMIN, *users))
    script = f'mysql --user="$ADMIN_USER" $MYSQL_OPTIONS -e "ALTER USER {accounts} REQUIRE SSL"'
    return client_job(REQUIRE_TLS, script, _as_admin(), region)


def client_job(name: str, script: str, variables: Mapping[str, str | Object], region: str) -> Object:
    pod: Object = {"restartPolicy": "Never", "automountServiceAccountToken": False}
    # RDS takes up a new admin password a little after it reports the change, so the Job may need its retries.
    spec = {"backoffLimit": 6, "template": {"metadata": {"labels": dict(NO_SIDECAR)}, "spec": pod}}
    job = new("batch/v1", "Job", "kubeflow", name, spec=spec)
    pod["containers"] = [client(job, script, variables, region)]
    return job


def client(workload: Object, script: str, variables: Mapping[str, str | Object], region: str) -> Object:
    """A container for this workload, with a shell script in which `mysql $MYSQL_OPTIONS` connects to RDS."""
    container = {
        "name": "mysql",
        "image": _CLIENT_IMAGE,
        "command": ["bash", "-c", script],
        "resources": {"requests": {"cpu": "10m", "memory": "64Mi"}},
        "securityContext": restricted(999),
    }
    set_env(container, {"MYSQL_HOST": placeholders.DATABASE_HOST, "MYSQL_TCP_PORT": str(MYSQL_PORT), **variables})
    tls = database_tls.for_mysql(workload, container, region)
    set_env(container, {"MYSQL_OPTIONS": f"--protocol=TCP --connect-timeout=20 {tls}"})
    return container


def login_of(user: DatabaseUser) -> dict[str, Object]:
    """The variables with which a script signs in, by `mysql --user="$APP_USER"`."""
    secret = user.kubernetes_secret
    return {"APP_USER": from_secret(secret, "username"), "MYSQL_PWD": from_secret(secret, "password")}
