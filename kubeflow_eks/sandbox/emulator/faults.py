"""Makes AWS throttle or deny the provider's calls, while a test asks for that."""

import json
import re
from http import HTTPStatus
from typing import Any

from kubeflow_eks.sandbox.emulator.retries import App
from kubeflow_eks.sandbox.faults import Faults
from kubeflow_eks.sandbox.state import Folders

FAULTS = Faults(Folders().cluster)

_SERVICE = re.compile(rb"Credential=[^/]+/[^/]+/[^/]+/([^/]+)/")


def with_faults(app: App) -> App:
    async def answer(scope: Any, receive: Any, send: Any) -> None:
        headers = dict(scope.get("headers", ()))
        signed_for = _SERVICE.search(headers.get(b"authorization", b""))
        # The simulated cluster and the tests reach AWS too, through boto3.
        service = signed_for[1].decode() if signed_for and b"Terraform" in headers.get(b"user-agent", b"") else ""
        if service and FAULTS.denies(service):
            await _refuse(send, headers, service, HTTPStatus.FORBIDDEN, "AccessDenied")
        elif service and headers.get(b"amz-sdk-request", b"").startswith(b"attempt=1;") and FAULTS.throttles(service):
            await _refuse(send, headers, service, HTTPStatus.BAD_REQUEST, "Throttling")
        else:
            await app(scope, receive, send)

    return answer


async def _refuse(send: Any, request: dict[bytes, bytes], service: str, status: HTTPStatus, code: str) -> None:
    message = f"The sandbox was asked to answer {code}"
    error = f"<Error><Code>{code}</Code><Message>{message}</Message></Error>"
    if service in ("ec2", "s3"):
        body = f"<Response><Errors>{error}</Errors></Response>" if service == "ec2" else error
    elif service == "route53" or b"urlencoded" in request.get(b"content-type", b""):
        body = f"<ErrorResponse>{error}</ErrorResponse>"
    else:
        body = json.dumps({"__type": code, "message": message})
    await send({"type": "http.response.start", "status": status.value})
    await send({"type": "http.response.body", "body": body.encode()})
