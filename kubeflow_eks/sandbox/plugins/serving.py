"""A plugin's gRPC server, on loopback."""

import signal
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
from pulumi.runtime.proto import provider_pb2, provider_pb2_grpc, status_pb2

LARGE_MESSAGES = [("grpc.max_receive_message_length", -1), ("grpc.max_send_message_length", -1)]


class PluginError(Exception):
    """Fails the engine's call with this message and no traceback."""


class HalfDone(PluginError):
    """The resource exists although its creation or update failed, so the engine must record it."""

    def __init__(self, detail: provider_pb2.ErrorResourceInitFailed) -> None:
        super().__init__(*detail.reasons)
        self.status = status_pb2.Status(code=grpc.StatusCode.UNKNOWN.value[0], message=str(self))
        self.status.details.add().Pack(detail)


def serve(servicer: provider_pb2_grpc.ResourceProviderServicer) -> None:
    """Tells the engine the port, then answers it until the process is told to stop."""
    stopped = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopped.set())
    server = grpc.server(ThreadPoolExecutor(64), interceptors=[_PlainErrors()], options=LARGE_MESSAGES)
    provider_pb2_grpc.add_ResourceProviderServicer_to_server(servicer, server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(port, flush=True)
    stopped.wait()
    server.stop(grace=None)


class _PlainErrors(grpc.ServerInterceptor):  # type: ignore[misc]
    def intercept_service(self, continuation: Callable[[Any], Any], details: Any) -> Any:
        handler = continuation(details)
        if handler is None or handler.unary_unary is None:
            return handler

        def answer(request: Any, context: grpc.ServicerContext) -> Any:
            try:
                return handler.unary_unary(request, context)
            except PluginError as error:
                if isinstance(error, HalfDone):
                    context.set_trailing_metadata([("grpc-status-details-bin", error.status.SerializeToString())])
                return context.abort(grpc.StatusCode.UNKNOWN, str(error))
            except NotImplementedError:
                # The engine probes for optional methods. Left to gRPC, each probe would print a traceback.
                return context.abort(grpc.StatusCode.UNIMPLEMENTED, f"The sandbox does not cover {details.method}.")

        return grpc.unary_unary_rpc_method_handler(answer, handler.request_deserializer, handler.response_serializer)
