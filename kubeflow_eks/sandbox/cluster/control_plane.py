"""The real etcd, API server, controller manager and scheduler, on loopback."""

import json
import secrets
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from kubeflow_eks import tools
from kubeflow_eks.sandbox import processes
from kubeflow_eks.sandbox.cluster import kinds
from kubeflow_eks.sandbox.cluster.api import Api
from kubeflow_eks.sandbox.cluster.authority import Authority
from kubeflow_eks.sandbox.cluster.objects import encoded
from kubeflow_eks.sandbox.faults import Faults
from kubeflow_eks.sandbox.processes import LOOPBACK, Child

# Nothing of the user's environment, such as a proxy. Collecting garbage less often saves CPU.
_ENVIRONMENT = {"GOGC": "200"}


@contextmanager
def running_control_plane(
    folder: Path,
    authority: Authority,
    egress_socket: Path,
    api_flags: Mapping[str, object] | None = None,
    api_names: Sequence[str] = ("localhost",),
) -> Iterator[tuple[Api, Path]]:
    """Yields a client and an administrator's kubeconfig."""
    etcd_port, peer_port, api_port = processes.free_ports(3)
    etcd_url, peer_url = f"http://{LOOPBACK}:{etcd_port}", f"http://{LOOPBACK}:{peer_port}"
    server, token = f"https://{LOOPBACK}:{api_port}", secrets.token_hex(16)

    def write(name: str, content: bytes) -> Path:
        (folder / name).touch(0o600)
        (folder / name).write_bytes(content)
        return folder / name

    serving = authority.issue(api_names)
    signing_key = write("service-accounts.key", authority.issue([]).key)
    kubeconfig = write("kubeconfig", _kubeconfig(server, authority, token))
    client_flags = {
        "kubeconfig": kubeconfig,
        "secure-port": 0,
        "leader-elect": "false",
        "kube-api-qps": 500,
        "kube-api-burst": 1000,
    }

    def run(within: ExitStack, tool: tools.Tool, name: str, flags: dict[str, object]) -> Child:
        command = [str(tool.program(name)), *(f"--{flag}={value}" for flag, value in flags.items())]
        child = within.enter_context(processes.running(name, command, folder / f"{name}.log", _ENVIRONMENT))
        # There is nothing to save, and the API server would wait for its watchers.
        within.callback(child.process.kill)
        return child

    with ExitStack() as stack:
        api = stack.enter_context(closing(Api(server, authority.certificate, token)))
        etcd = {
            "data-dir": folder / "etcd",
            "listen-client-urls": etcd_url,
            "advertise-client-urls": etcd_url,
            "listen-peer-urls": peer_url,
            "initial-advertise-peer-urls": peer_url,
            "initial-cluster": f"default={peer_url}",
            "unsafe-no-fsync": "true",
            "logger": "zap",
            "log-level": "warn",
        }
        run(stack, tools.ETCD, "etcd", etcd).wait_until(lambda: processes.is_listening(etcd_port))
        api_server = {
            "etcd-servers": etcd_url,
            "bind-address": LOOPBACK,
            "advertise-address": LOOPBACK,
            "secure-port": api_port,
            "endpoint-reconciler-type": "none",
            "service-cluster-ip-range": "127.1.0.0/16",
            "tls-cert-file": write("serving.crt", serving.certificate),
            "tls-private-key-file": write("serving.key", serving.key),
            "token-auth-file": write("tokens.csv", f"{token},admin,admin,system:masters\n".encode()),
            "authorization-mode": "RBAC",
            "service-account-issuer": "https://kubernetes.default.svc",
            "service-account-key-file": signing_key,
            "service-account-signing-key-file": signing_key,
            "allow-privileged": "true",
            # Calls go to a Service's ready endpoints, so one with none is refused as in a real cluster.
            "enable-aggregator-routing": "true",
            "egress-selector-config-file": write("egress.json", _egress_through(egress_socket)),
            # Simulated nodes send no heartbeats, so neither this nor the node lifecycle controller may judge them.
            "disable-admission-plugins": "TaintNodesByCondition",
            "enable-admission-plugins": "ExtendedResourceToleration",
            "enable-priority-and-fairness": "false",
            "profiling": "false",
            **(api_flags or {}),
        }
        controller_manager = {
            "controllers": "*,-node-lifecycle-controller,-persistentvolume-attach-detach-controller",
            "root-ca-file": write("ca.crt", authority.certificate),
            "service-account-private-key-file": signing_key,
            "flex-volume-plugin-dir": folder / "flex-volumes",
            "pvclaimbinder-sync-period": "2s",
        }

        def start(within: ExitStack) -> None:
            run(within, tools.KUBERNETES_SERVER, "kube-apiserver", api_server).wait_until(api.is_ready)
            # These end with it, as on losing their leases. Left running, they would back off for up to a minute.
            manager = run(within, tools.KUBERNETES_SERVER, "kube-controller-manager", client_flags | controller_manager)
            run(within, tools.KUBERNETES_SERVER, "kube-scheduler", client_flags)
            manager.wait_until(lambda: api.get(kinds.SERVICE_ACCOUNT, "default", "default") is not None)

        stack.enter_context(_running_between_outages(start, Faults(folder)))
        yield api, kubeconfig


@contextmanager
def _running_between_outages(start: Callable[[ExitStack], None], faults: Faults) -> Iterator[None]:
    server, stopping = ExitStack(), threading.Event()

    def follow_outages() -> None:
        while not stopping.wait(0.25):
            match faults.outage_wanted.exists(), faults.outage_begun.exists():
                case True, False:
                    server.close()
                    faults.outage_begun.touch()
                case False, True:
                    start(server)
                    faults.outage_begun.unlink()

    with server:
        start(server)
        follower = threading.Thread(target=follow_outages, daemon=True)
        follower.start()
        try:
            yield
        finally:
            stopping.set()
            follower.join()


def _kubeconfig(server: str, authority: Authority, token: str) -> bytes:
    cluster = {"server": server, "certificate-authority-data": encoded(authority.certificate)}
    document = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "sandbox", "cluster": cluster}],
        "users": [{"name": "admin", "user": {"token": token}}],
        "contexts": [{"name": "sandbox", "context": {"cluster": "sandbox", "user": "admin"}}],
        "current-context": "sandbox",
    }
    return json.dumps(document, indent=2).encode()


def _egress_through(socket: Path) -> bytes:
    """`cluster` covers Services, pods and nodes, and `controlplane` covers webhooks that are given by URL."""
    connection = {"proxyProtocol": "HTTPConnect", "transport": {"uds": {"udsName": str(socket)}}}
    document = {
        "apiVersion": "apiserver.k8s.io/v1beta1",
        "kind": "EgressSelectorConfiguration",
        "egressSelections": [{"name": name, "connection": connection} for name in ("cluster", "controlplane")],
    }
    return json.dumps(document).encode()
