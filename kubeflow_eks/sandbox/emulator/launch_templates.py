"""Launch templates as EC2 has them: each gives back all that it was given, where MiniStack keeps a part."""

from functools import cache
from typing import Any
from xml.sax.saxutils import escape

import botocore.session
from ministack.services import ec2

_parse = ec2._parse_lt_data


def correct() -> None:
    ec2._parse_lt_data = lambda request, prefix="LaunchTemplateData": (
        _parse(request, prefix) | {"xml": _xml(request, prefix, *_shapes())}
    )
    ec2._lt_data_xml = lambda data: data["xml"]


@cache
def _shapes() -> list[Any]:
    model = botocore.session.get_session().get_service_model("ec2")
    return [model.shape_for(f"{side}LaunchTemplateData") for side in ("Request", "Response")]


def _xml(request: dict[str, Any], path: str, asked: Any, answered: Any) -> str:
    """What a request has under `path`, by the names that a reply has for it."""
    if not any(key == path or key.startswith(f"{path}.") for key in request):
        return ""
    if asked.type_name == "list":
        items = (_xml(request, f"{path}.{number}", asked.member, answered.member) for number in range(1, 65))
        return "".join(f"<item>{item}</item>" for item in items if item)
    if asked.type_name != "structure":
        return escape(ec2._p(request, path))
    parts = []
    for name in (name for name in asked.members if name in answered.members):
        wire, tag = asked.members[name].serialization.get("name", name), answered.members[name].serialization["name"]
        if content := _xml(request, f"{path}.{wire[0].upper()}{wire[1:]}", asked.members[name], answered.members[name]):
            parts.append(f"<{tag}>{content}</{tag}>")
    return "".join(parts)
