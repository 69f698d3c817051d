"""The run's own network: a namespace for each pod on one bridge, with Services, DNS, and no route to anything else."""

import asyncio
import random
import subprocess
import threading
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from functools import partial
from ipaddress import IPv4Network

import dns.message
import dns.rcode
import dns.rdatatype
import dns.rrset
import psutil

from kubeflow_eks.sandbox.cluster import kinds
from kubeflow_eks.sandbox.cluster.kinds import Kind
from kubeflow_eks.sandbox.cluster.objects import identity

ISOLATED = "KUBEFLOW_EKS_TEST_ISOLATED"
PODS, SERVICES = IPv4Network("198.18.0.0/16"), IPv4Network("198.19.0.0/16")
HUB = str(PODS[1])
"""The bridge's own address: the node, DNS, and all that stands for AWS."""

_ENDPOINTS = Kind("v1", "Endpoints", "endpoints")
_DOMAIN = "svc.cluster.local"


class Network:
    def __init__(self):
        self.outside_names = []
        """Patterns of the names that lead to the hub."""
        self._addresses, self._served = iter(range(2, PODS.num_addresses)), set()
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        _ip("link set lo up", "link add pods type bridge", f"address add {HUB}/16 dev pods", "link set pods up")
        _ip(f"route add local {SERVICES} dev lo")

    def start(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)

    @contextmanager
    def pod(self, shared_proc=None):
        """Yields a pod's address, and the command that enters its namespaces. All that runs there ends with it.

        With a folder for its /proc, only that command's children join its processes. Katib's collector counts on it.
        """
        number = next(self._addresses)
        # As under containerd, any user may listen on any port. The setting is the new namespace's own.
        pause = "echo 0 > /proc/sys/net/ipv4/ip_unprivileged_port_start && echo && exec sleep infinity"
        proc = f"--mount-proc={shared_proc or '/proc'}"
        command = ["unshare", "--net", "--pid", "--fork", proc, "--kill-child", "sh", "-c", pause]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as holder:
            try:
                holder.stdout.readline()
                (first,) = psutil.Process(holder.pid).children()
                enter = [
                    "nsenter",
                    f"--target={first.pid}",
                    "--net",
                    "--pid",
                    "--mount",
                    *["--no-fork"] * bool(shared_proc),
                ]
                _ip(f"link add pod{number} up master pods type veth peer eth0 netns {first.pid}")
                address = f"address add {PODS[number]}/16 dev eth0"
                _ip("link set lo up", address, "link set eth0 up", f"route add {SERVICES} via {HUB}", within=enter)
                yield str(PODS[number]), enter
            finally:
                holder.kill()

    def forward(self, address, port, find_target):
        """`find_target` gives each connection's address and port, or None to refuse it."""

        async def accept(reader, writer):
            await _splice(reader, writer, await asyncio.to_thread(find_target))

        if (address, port) not in self._served:
            self._served.add((address, port))
            self.start(asyncio.start_server(accept, address, port)).result()

    def serve_services(self, api, view):
        """Does kube-proxy's work for every Service that is new."""
        for service in view.all(kinds.SERVICE):
            if (address := service["spec"].get("clusterIP", "None")) != "None":
                for port in service["spec"]["ports"]:
                    self.forward(address, port["port"], partial(_endpoint, api, service, port.get("name")))

    def serve_egress(self, socket):
        """The API server asks here for each connection to a webhook's pod."""

        async def accept(reader, writer):
            _, target, *_ = (await reader.readuntil(b"\r\n\r\n")).decode().split()
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
            await _splice(reader, writer, target.split(":"))

        self.start(asyncio.start_unix_server(accept, socket)).result()

    def serve_names(self, view):
        def address_of(name):
            if any(fnmatchcase(name, pattern) for pattern in self.outside_names):
                return HUB
            service, _, namespace = name.removesuffix(f".{_DOMAIN}").partition(".")
            found = name.endswith(_DOMAIN) and view.get(kinds.SERVICE, namespace, service)
            if found and "externalName" in found["spec"]:
                return address_of(found["spec"]["externalName"])
            if found and found["spec"].get("clusterIP") == "None":
                pods = view.ready_pods(namespace, found["spec"].get("selector"))
                return next((pod["status"]["podIP"] for pod in pods), None)
            return found and found["spec"].get("clusterIP")

        self.start(self._loop.create_datagram_endpoint(lambda: _Resolver(address_of), (HUB, 53))).result()


def resolver_settings(namespace):
    return f"search {namespace}.{_DOMAIN} {_DOMAIN} cluster.local\nnameserver {HUB}\noptions ndots:5\n"


class _Resolver(asyncio.DatagramProtocol):
    def __init__(self, address_of):
        self._address_of = address_of

    def connection_made(self, transport):
        self._transport = transport

    def datagram_received(self, data, sender):
        reply = dns.message.make_response(dns.message.from_wire(data), recursion_available=True)
        (question,) = reply.question
        if not (address := self._address_of(question.name.to_text(omit_final_dot=True).lower())):
            reply.set_rcode(dns.rcode.NXDOMAIN)
        elif question.rdtype == dns.rdatatype.A:
            reply.answer.append(dns.rrset.from_text(question.name, 5, "IN", "A", address))
        self._transport.sendto(reply.to_wire(), sender)


def _endpoint(api, service, port_name):
    targets = [
        (address["ip"], port["port"])
        for subset in (api.get(_ENDPOINTS, *identity(service)) or {}).get("subsets", ())
        for address in subset.get("addresses", ())
        for port in subset["ports"]
        if port.get("name") == port_name
    ]
    return random.choice(targets) if targets else None


async def _splice(reader, writer, target):
    async def copy(source, sink):
        with suppress(OSError):
            while chunk := await source.read(65536):
                sink.write(chunk)
                await sink.drain()
        sink.close()

    with suppress(OSError):
        if target:
            far_reader, far_writer = await asyncio.open_connection(*target)
            await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))
    writer.close()


def _ip(*commands, within=()):
    subprocess.run([*within, "ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)
