"""Who signs people in: a Cognito client that the stack makes, or a client at another OIDC provider."""

from collections.abc import Sequence
from dataclasses import dataclass

import pulumi

from components.aws.cognito import Cognito, UserPool
from components.aws.secrets import StoredSecret
from components.environment import Environment
from kubeflow_eks.manifests import placeholders
from kubeflow_eks.settings.access import LoginSettings


@dataclass(frozen=True)
class Login:
    placeholder_values: dict[str, pulumi.Input[str]]
    client_secret: pulumi.Output[str] | StoredSecret


def login_client(
    name: str,
    settings: LoginSettings,
    *,
    environment: Environment,
    host: pulumi.Input[str],
    people: Sequence[str],
    existing_pool: UserPool | None = None,
    existing_secret: StoredSecret | None = None,
) -> Login:
    if settings.provider == "cognito":
        cognito = Cognito(name, environment=environment, host=host, people=people, existing_pool=existing_pool)
        values = {placeholders.LOGIN_ISSUER: cognito.issuer, placeholders.LOGIN_CLIENT_ID: cognito.client_id}
        return Login({**values, placeholders.LOGIN_DOMAIN: cognito.domain}, cognito.client_secret)
    # The engine hands over a nested secret in clear.
    secret = pulumi.Output.secret(settings.client_secret.get_secret_value()) if settings.client_secret else None
    if not (settings.issuer and settings.client_id) or (chosen := existing_secret or secret) is None:
        raise ValueError("An OIDC client needs an issuer, an ID and a secret")
    return Login({placeholders.LOGIN_ISSUER: settings.issuer, placeholders.LOGIN_CLIENT_ID: settings.client_id}, chosen)
