"""Grafana's Kubeflow dashboard."""

import json

from kubeflow_eks.manifests.addons.monitoring.alerts import GATEWAY_REQUESTS
from kubeflow_eks.manifests.addons.monitoring.scraping import NAMESPACE
from kubeflow_eks.manifests.documents import Object
from kubeflow_eks.manifests.objects import new

_RUNNING = 'and on (namespace, pod) kube_pod_status_phase{phase="Running"} == 1'

# Each panel's title, unit, the label that names its lines, and the series that are summed by it.
_PANELS = (
    ("Firing alerts", "short", "alertname", 'ALERTS{alertstate="firing", severity=~"warning|critical"}'),
    ("Gateway requests", "reqps", "response_code", f"rate(istio_requests_total{{{GATEWAY_REQUESTS}}}[5m])"),
    (
        "Gateway errors",
        "reqps",
        "destination_service_name",
        f'rate(istio_requests_total{{{GATEWAY_REQUESTS}, response_code=~"5.."}}[5m])',
    ),
    ("Running notebooks", "short", "namespace", "notebook_running"),
    ("Pipeline runs", "short", "status", "argo_workflows_gauge"),
    ("Pods that fit no node", "short", "namespace", "kube_pod_status_unschedulable"),
    ("Nodes", "short", "state", "cluster_autoscaler_nodes_count"),
    (
        "GPUs in use",
        "short",
        "namespace",
        f'kube_pod_container_resource_requests{{resource="nvidia_com_gpu"}} {_RUNNING}',
    ),
    ("CPUs requested", "short", "namespace", f'kube_pod_container_resource_requests{{resource="cpu"}} {_RUNNING}'),
)
# Each panel's title, its resource, and how many of that resource's units make one of the title's.
_HOURS = (("CPU hours", "cpu", 1), ("GiB hours of memory", "memory", 2**30), ("GPU hours", "nvidia_com_gpu", 1))


def hours_requested(resource: str, unit: int) -> str:
    """By namespace, over the page's range. Each five minutes count as a twelfth of an hour."""
    held = f'sum by (namespace) (kube_pod_container_resource_requests{{resource="{resource}"}} {_RUNNING})'
    return f"sum_over_time(({held})[$__range:5m]) / {12 * unit}"


def dashboard() -> Object:
    panels = [
        {
            "id": index + 1,
            "type": "timeseries",
            "title": title,
            "datasource": {"type": "prometheus", "uid": "prometheus"},
            "gridPos": {"x": index % 3 * 8, "y": index // 3 * 8, "w": 8, "h": 8},
            "fieldConfig": {"defaults": {"unit": unit, "min": 0}},
            "targets": [{"refId": "A", "expr": f"sum by ({label}) ({series})", "legendFormat": f"{{{{{label}}}}}"}],
        }
        for index, (title, unit, label, series) in enumerate(_PANELS)
    ]
    panels += [
        {
            "id": len(_PANELS) + index + 1,
            "type": "bargauge",
            "title": f"{title} by team",
            "datasource": {"type": "prometheus", "uid": "prometheus"},
            "gridPos": {"x": index * 8, "y": len(_PANELS) // 3 * 8, "w": 8, "h": 8},
            "fieldConfig": {"defaults": {"unit": "short", "min": 0}},
            "options": {"orientation": "horizontal"},
            "targets": [
                {
                    "refId": "A",
                    "expr": hours_requested(resource, unit),
                    "instant": True,
                    "legendFormat": "{{namespace}}",
                }
            ],
        }
        for index, (title, resource, unit) in enumerate(_HOURS)
    ]
    board = {"uid": "kubeflow", "title": "Kubeflow", "schemaVersion": 39, "refresh": "1m", "panels": panels}
    data = {"kubeflow.json": json.dumps(board, indent=1)}
    return new("v1", "ConfigMap", NAMESPACE, "kubeflow-dashboard", labels={"grafana_dashboard": "1"}, data=data)
