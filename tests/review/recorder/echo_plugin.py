"""A provider whose resources are their inputs, and whose lookups return their arguments."""

from google.protobuf.empty_pb2 import Empty
from pulumi.runtime.proto import plugin_pb2, provider_pb2_grpc
from pulumi.runtime.proto import provider_pb2 as pb

from kubeflow_eks.sandbox.plugins.serving import serve


class Echo(provider_pb2_grpc.ResourceProviderServicer):
    def GetPluginInfo(self, request, context):
        return plugin_pb2.PluginInfo(version="1.0.0")

    def CheckConfig(self, request, context):
        return pb.CheckResponse(inputs=request.news)

    def Configure(self, request, context):
        return pb.ConfigureResponse(acceptSecrets=True)

    def Check(self, request, context):
        return pb.CheckResponse(inputs=request.news)

    def Create(self, request, context):
        return pb.CreateResponse(id=f"thing-{request.urn.rpartition('::')[2]}", properties=request.properties)

    def Invoke(self, request, context):
        return pb.InvokeResponse(**{"return": request.args})

    def Cancel(self, request, context):
        return Empty()


serve(Echo())
