"""What ECR needs before a push: a login, and a repository for each name."""

import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from kubeflow_eks.findings import Finding, Refusal
from kubeflow_eks.operate.target import Target, refusing_on_failure
from kubeflow_eks.settings.examples import EXAMPLE_ACCOUNT
from kubeflow_eks.settings.images import ECR, ECR_HOST


@dataclass(frozen=True)
class Ecr:
    client: Any
    account: str
    host: str
    token: str
    tags: dict[str, str]

    def make_repositories(self, names: Iterable[str]) -> None:
        """They are not the stack's: they come before its first `up`, and other stacks share them."""
        with _as_refusal():
            pages = self.client.get_paginator("describe_repositories").paginate(registryId=self.account)
            tags = [{"Key": key, "Value": value} for key, value in self.tags.items()]
            for name in sorted(set(names) - set(pages.search("repositories[].repositoryName"))):
                self.client.create_repository(registryId=self.account, repositoryName=name, tags=tags)

    @contextmanager
    def logged_in(self) -> Iterator[dict[str, str]]:
        """The environment in which crane has this login, beside the user's own. Their file is left as it is."""
        own_file = Path(os.environ.get("DOCKER_CONFIG") or Path.home() / ".docker", "config.json")
        try:
            config = json.loads(own_file.read_bytes()) if own_file.exists() else {}
            config["auths"] = (config.get("auths") or {}) | {self.host: {"auth": self.token}}
            # An empty helper sends this host to the file, whatever store the others use.
            config["credHelpers"] = (config.get("credHelpers") or {}) | {self.host: ""}
        except (OSError, ValueError, AttributeError, TypeError) as error:
            raise Refusal(Finding(str(own_file), f"cannot be read: {error}", "Mend it, or move it away.")) from None
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "config.json").write_text(json.dumps(config), encoding="utf-8")
            yield {"DOCKER_CONFIG": folder}


def find_ecr(target: Target) -> Ecr | None:
    """None for any other kind of registry."""
    settings = target.settings
    named = ECR_HOST.fullmatch((settings.images.registry or "").partition("/")[0])
    if not named and settings.images.registry != ECR:
        return None
    if named:
        target = replace(target, settings=settings.model_copy(update={"region": named["region"]}))
    with _as_refusal():
        if settings.allowed_account_ids and target.account not in settings.allowed_account_ids:
            problem = f"does not list account {target.account}, to which you are signed in"
            raise Refusal(Finding("aws:allowedAccountIds", problem, "Sign in to the stack's account."))
        if (account := named["account"] if named else target.account) == EXAMPLE_ACCOUNT:
            raise Refusal(Finding("images.registry", "is in the example account", "Use a real account to copy images."))
        client = target.client("ecr")
        (login,) = client.get_authorization_token()["authorizationData"]
    host = named[0] if named else urlsplit(login["proxyEndpoint"]).netloc
    return Ecr(client, account, host, login["authorizationToken"], settings.tags)


def _as_refusal() -> AbstractContextManager[None]:
    fix = "Sign in to the stack's account, with the rights that `kubeflow-eks docs images` lists."
    return refusing_on_failure("images.registry", "could not be prepared in ECR", fix)
