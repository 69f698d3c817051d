"""What MiniStack's IAM lacks: changing the tags of an OIDC provider."""

from functools import partial
from typing import Any

from ministack.services import iam


def correct() -> None:
    for action in ("TagOpenIDConnectProvider", "UntagOpenIDConnectProvider"):
        iam._IAM_HANDLERS[action] = partial(change_tags, action)


def change_tags(action: str, request: dict[str, Any]) -> Any:
    provider = iam._oidc_providers.get(iam._p(request, "OpenIDConnectProviderArn"))
    if provider is None:
        return iam._error(404, "NoSuchEntity", "The OIDC provider does not exist.", ns="iam")
    added = iam._extract_tags(request)
    gone = {*iam._extract_tag_keys(request), *(tag["Key"] for tag in added)}
    provider["Tags"] = [tag for tag in provider["Tags"] if tag["Key"] not in gone] + added
    return iam._xml(200, f"{action}Response", "", ns="iam")
