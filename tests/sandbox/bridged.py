"""A resource, as the engine would drive it through the bridge."""

from pulumi.runtime.proto import provider_pb2 as pb

from kubeflow_eks.sandbox.plugins.serving import PluginError
from kubeflow_eks.wire import from_wire, to_wire

VPC = "aws:ec2/vpc:Vpc"


class Resource:
    def __init__(self, bridge, token, **inputs):
        self.bridge, self.urn, self.inputs = bridge, f"urn:pulumi:stack::project::{token}::thing", {}
        self.inputs = self.checked(inputs)
        created = bridge.Create(pb.CreateRequest(urn=self.urn, properties=to_wire(self.inputs)), None)
        self.id, self.outputs = created.id, from_wire(created.properties)

    def checked(self, inputs):
        request = pb.CheckRequest(urn=self.urn, olds=to_wire(self.inputs), news=to_wire(inputs))
        response = self.bridge.Check(request, None)
        if response.failures:
            raise PluginError(response.failures[0].reason)
        return from_wire(response.inputs)

    def diff(self, ignoring=(), **inputs):
        olds, news = to_wire(self.outputs), to_wire(self.checked(inputs))
        request = pb.DiffRequest(id=self.id, urn=self.urn, olds=olds, news=news, ignoreChanges=ignoring)
        return self.bridge.Diff(request, None)

    def refresh(self):
        """Returns whether it still exists."""
        found = self.bridge.Read(pb.ReadRequest(id=self.id, urn=self.urn, properties=to_wire(self.outputs)), None)
        self.outputs = from_wire(found.properties) or self.outputs
        return found.id == self.id

    def delete(self):
        self.bridge.Delete(pb.DeleteRequest(id=self.id, urn=self.urn, properties=to_wire(self.outputs)), None)
