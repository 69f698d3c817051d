"""`charts`: each is rendered here, so that its objects are patched, mirrored, ordered and compared like any other."""

import base64
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from kubeflow_eks import tools
from kubeflow_eks.findings import Finding, Refusal, did_you_mean, first_few, refuse_any
from kubeflow_eks.manifests import placeholders
from kubeflow_eks.manifests.apps.layout import Layout
from kubeflow_eks.manifests.customising.chart_archives import NotAtHand, files_of
from kubeflow_eks.manifests.customising.chart_values import Values, misspelt_keys
from kubeflow_eks.manifests.customising.report import Report
from kubeflow_eks.manifests.documents import Object
from kubeflow_eks.manifests.helm import DISGUISE, HelmError, helm, rendered
from kubeflow_eks.manifests.iam import allow
from kubeflow_eks.manifests.objects import defined_by, dig, key_of
from kubeflow_eks.settings import Settings
from kubeflow_eks.settings.customising import ChartSettings

_PLACEHOLDER = re.compile(r"\$\{kubeflow-eks:(\w*)\}")
_FACTS = {
    "account": placeholders.ACCOUNT,
    "bucket": placeholders.BUCKET,
    "clusterName": placeholders.CLUSTER_NAME,
    "host": placeholders.HOST,
    "partition": placeholders.PARTITION,
    "region": placeholders.REGION,
    "vpcId": placeholders.VPC_ID,
}


def render_charts(layout: Layout, settings: Settings, report: Report) -> dict[str, list[Object]]:
    """By chart. One that could not be had is left out, if outlines are all that was asked for."""
    flags = ["--include-crds", "--skip-tests", f"--kube-version={settings.cluster.version}"]
    flags += [f"--api-versions={version}" for version in sorted(set(_served(layout)))] if settings.charts else []
    found = {}
    for name, chart in sorted(settings.charts.items()):
        with report.carrying_on():
            try:
                _install_helm()
                found[name] = _objects_of(name, chart, flags, report)
            except NotAtHand as absent:
                if not report.on_outlines:
                    raise
                report.could_not_check(f"charts.{name}", f"it was left out, as it {absent.findings[0].problem}")
    return found


def give_roles(layout: Layout, name: str, chart: ChartSettings, objects: list[Object]) -> None:
    accounts = {item["metadata"]["name"]: item for item in objects if item["kind"] == "ServiceAccount"}
    for index, right in enumerate(chart.rights):
        if (account := right.service_account) not in accounts:
            fix = f"{did_you_mean(account, accounts)}Name one that the chart makes: {', '.join(accounts) or 'none'}."
            raise Refusal(Finding(f"charts.{name}.rights[{index}].serviceAccount", f"{account} is not made", fix))
    for account in dict.fromkeys(right.service_account for right in chart.rights):
        rights = [right for right in chart.rights if right.service_account == account]
        statements = _filled(f"charts.{name}.rights", [allow(right.actions, right.resources) for right in rights])
        role = f"chart-{name}" if account == name else f"chart-{name}.{account}"
        layout.give_role(accounts[account], role, *statements)


def _install_helm() -> None:
    try:
        tools.HELM.install()
    except Refusal as refusal:
        raise NotAtHand(*refusal.findings) from None


def _served(layout: Layout) -> Iterator[str]:
    """A chart may ask what the cluster has, as in "is there a ServiceMonitor?"."""
    for item in layout:
        for version in item["spec"]["versions"] if item["kind"] == "CustomResourceDefinition" else ():
            group, kind = defined_by(item)
            yield from (f"{group}/{version['name']}", f"{group}/{version['name']}/{kind}") * bool(version["served"])


def _objects_of(name: str, chart: ChartSettings, flags: list[str], report: Report) -> list[Object]:
    where, files = f"charts.{name}", files_of(name, chart, report)

    def render(values: Values) -> list[Object]:
        try:
            documents = rendered(name, files, chart.namespace, values, *flags)
        except HelmError as error:
            fix = "Compare the values with the chart's values.yaml. `helm template` gives the same error."
            raise Refusal(Finding(where, f"cannot be rendered: {error}", fix)) from None
        lists = (each["items"] or () if "items" in each and "List" in each["kind"] else [each] for each in documents)
        return [item for items in lists for item in items]

    values = _filled(f"{where}.values", chart.values)
    objects = render(values)
    if not all(dig(item, "apiVersion") and dig(item, "kind") and dig(item, "metadata", "name") for item in objects):
        raise Refusal(Finding(where, "has an object with no apiVersion, kind or name", "Switch that one off."))
    if not objects:
        raise Refusal(Finding(where, "has no objects", "Switch something on in its values, or take it out."))
    again = render(values)
    if restless := [key_of(item) for item in objects if item not in again]:
        problem = f"makes up part of {first_few(restless, 3)} anew each time, so every `up` would change it"
        fix = "Use the chart's value for an existing Secret, with an ExternalSecret, or for cert-manager."
        raise Refusal(Finding(where, problem, fix))
    refuse_any(misspelt_keys(f"{where}.values", values, helm("show", "values", files), render, objects))
    refuse_any(_lost_words(where, objects))
    return objects


def _filled(where: str, given: Any) -> Any:
    """With a placeholder in place of each of the stack's facts."""

    def placeholder(match: re.Match[str]) -> str:
        if match[1] not in _FACTS:
            fix = f"{did_you_mean(match[1], _FACTS)}Use one of these: {', '.join(_FACTS)}."
            raise Refusal(Finding(where, f"has {match[0]}, which the stack does not know", fix))
        return _FACTS[match[1]]

    if reserved := placeholders.PATTERN.search(text := json.dumps(given)):
        raise Refusal(Finding(where, f"has {reserved[0]}, a word that the stack reserves", "Write the value."))
    return json.loads(_PLACEHOLDER.sub(placeholder, text))


def _lost_words(where: str, objects: list[Object]) -> Iterator[Finding]:
    """A placeholder is replaced only where it stands whole, in a value that is not a name."""
    for item in objects:
        text = json.dumps(item)
        hidden = [key_of(item), placeholders.PATTERN.sub("", text), *re.findall(r'"([^"\\]*)": ', text)]
        for encoded in (item.get("data") or {}).values() if item["kind"] == "Secret" else ():
            with suppress(ValueError, TypeError):
                hidden.append(base64.b64decode(encoded).decode(errors="replace"))
        if any("awsvalue" in each.lower() or DISGUISE in each for each in hidden):
            problem = f"puts a placeholder in a name or a key of {key_of(item)}, or encodes it there"
            yield Finding(f"{where}.values", problem, "Write the value itself.")
