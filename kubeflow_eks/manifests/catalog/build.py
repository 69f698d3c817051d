"""Builds upstream's objects from the pinned sources, with the pinned kustomize and Helm, and caches them."""

import gzip
import hashlib
import json
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from kubeflow_eks import tools
from kubeflow_eks.findings import Finding, Refusal
from kubeflow_eks.manifests.catalog.parts import KUSTOMIZATIONS, Chart, Kustomization, Part
from kubeflow_eks.manifests.documents import Object, load_objects, to_yaml
from kubeflow_eks.manifests.helm import HelmError, rendered
from kubeflow_eks.manifests.kinds import CLUSTER_SCOPED
from kubeflow_eks.manifests.objects import defined_by, dig
from kubeflow_eks.manifests.sources import LOCK_FILE, fetch_all, pinned_sources
from kubeflow_eks.programs import run_program
from kubeflow_eks.settings.versions import KUBERNETES_VERSIONS

_ARGO_BASE = re.compile(r"https://github\.com/argoproj/argo-workflows/(\S+)\?ref=(\S+)")
_JOBSET_ASSET = re.compile(r"https://github\.com/kubernetes-sigs/jobset/releases/download/(\S+)/manifests\.yaml")
# The distribution, and the sources of what it would download.
_DISTRIBUTION = ("kubeflow", "argo", "jobset", "kserve")
_FIX = f"Check the pins in {LOCK_FILE.name}, and the values given to it."


def built_objects(part: Part) -> list[Object]:
    if isinstance(part, Kustomization):
        return _cached(part.name, KUSTOMIZATIONS, _DISTRIBUTION, _build_distribution)

    def build(built: Path) -> None:
        _write(built, part.name, _in_namespace(_definitions(part) + render_chart(part), part.namespace))

    sources = [part.source, *(source for source, _ in part.subcharts)]
    return _cached(part.name, (part, KUBERNETES_VERSIONS), sources, build)


def _definitions(chart: Chart) -> list[Object]:
    files = sorted(pinned_sources()[chart.source].folder().glob(chart.crds)) if chart.crds else []
    return [item for file in files for item in load_objects(file.read_bytes())]


def _in_namespace(objects: list[Object], namespace: str) -> list[Object]:
    """A chart may leave its objects' namespace to Helm, whose own here is where it keeps its records."""
    own = [defined_by(item)[1] for item in objects if dig(item, "spec", "scope") == "Cluster"]
    for item in objects:
        if item["kind"] not in (*CLUSTER_SCOPED, *own) and not item["metadata"].get("namespace"):
            item["metadata"]["namespace"] = namespace
    return objects


def render_chart(chart: Chart) -> list[Object]:
    source = pinned_sources()[chart.source].folder()
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(source / chart.path, Path(scratch, "chart")))
        for subchart, path in chart.subcharts:
            shutil.copytree(pinned_sources()[subchart].folder() / path, copy / "charts" / Path(path).name)
        # Helm wants every listed subchart present, even one that is switched off.
        (metadata,) = load_objects((copy / "Chart.yaml").read_bytes())
        present = [each for each in metadata.get("dependencies") or () if any(copy.glob(f"charts/{each['name']}*"))]
        (copy / "Chart.yaml").write_text(to_yaml(metadata | {"dependencies": present}), encoding="utf-8")
        try:
            return rendered(chart.name, copy, chart.namespace, chart.values, f"--kube-version={KUBERNETES_VERSIONS[0]}")
        except HelmError as error:
            raise Refusal(Finding(chart.name, f"helm could not render it: {error}", _FIX)) from None


def _cached(part: str, recipe: object, source_names: Sequence[str], build: Callable[[Path], None]) -> list[Object]:
    """One of the parts with which `build` fills a folder from these sources."""
    sources = [pinned_sources()[name] for name in source_names]
    inputs = (recipe, sources, Path(__file__).read_bytes(), tools.KUSTOMIZE, tools.HELM)
    folder = tools.cache_folder() / "objects" / hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]
    if (objects := _read(folder, part)) is not None:
        return objects
    fetch_all(sources)
    with tools.writing_to_cache():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            if _read(folder, part) is None:
                print(f"Rendering {sources[0].repository} {sources[0].version}, once", file=sys.stderr, flush=True)
                (built := Path(scratch, "built")).mkdir()
                build(built)
                if folder.exists():
                    folder.rename(Path(scratch, "damaged"))
                built.rename(folder)
    return _read(folder, part) or []


def _read(built: Path, part: str) -> list[Object] | None:
    """None if it is missing or damaged, which gzip's checksum shows."""
    with suppress(OSError, EOFError, ValueError, zlib.error):
        objects: list[Object] = json.loads(gzip.decompress((built / f"{part}.json.gz").read_bytes()))
        return objects
    return None


def _write(built: Path, part: str, objects: list[Object]) -> None:
    (built / f"{part}.json.gz").write_bytes(gzip.compress(json.dumps(objects).encode(), compresslevel=1))


def _build_distribution(built: Path) -> None:
    distribution, kserve = local_distribution(built.parent), KUSTOMIZATIONS["kserve"]

    def build(part: Kustomization) -> None:
        if part == kserve:
            add_kserve_release(distribution)
        _write(built, part.name, load_objects(_kustomize(distribution / part.path)))

    # KServe takes longer than all the others together, so it goes first, and they follow each other beside it.
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(build, sorted(KUSTOMIZATIONS.values(), key=lambda part: part != kserve)))


def local_distribution(scratch: Path) -> Path:
    """A copy of the distribution in which what it would download comes from our pinned sources."""
    sources = pinned_sources()
    root = Path(shutil.copytree(sources["kubeflow"].folder(), scratch / "kubeflow"))

    def pinned(name: str, wanted: str) -> Path:
        if wanted != sources[name].version:
            raise Refusal(Finding(f"{LOCK_FILE.name}, {name}", f"Kubeflow wants {wanted}", "Pin that version."))
        return sources[name].folder()

    def localise(folder: str, remote: re.Pattern[str], source_of: Callable[[re.Match[str]], Path]) -> None:
        def copied(match: re.Match[str]) -> str:
            base = source_of(match)
            (root / folder / f"{base.name}.built.yaml").write_text(_kustomize(base), encoding="utf-8")
            return f"{base.name}.built.yaml"

        kustomization = root / folder / "kustomization.yaml"
        kustomization.write_text(remote.sub(copied, kustomization.read_text(encoding="utf-8")), encoding="utf-8")

    for folder in ("base", "installs/cluster"):
        argo = f"applications/pipeline/upstream/third-party/argo/{folder}"
        localise(argo, _ARGO_BASE, lambda match: pinned("argo", match[2]) / match[1])
    jobset = "applications/trainer/upstream/third-party/jobset"
    localise(jobset, _JOBSET_ASSET, lambda match: pinned("jobset", match[1]) / "config/default")
    return root


def add_kserve_release(distribution: Path) -> None:
    """The distribution has this file, but at 6 MB many mirrors lack it. KServe's release makes it in the same way."""
    kserve = pinned_sources()["kserve"]
    tagged = _kustomize(kserve.folder() / "config/overlays/kubeflow").replace(":latest", f":{kserve.version}")
    (distribution / "applications/kserve/kserve/kserve_kubeflow.yaml").write_text(tagged, encoding="utf-8")


def _kustomize(folder: Path) -> str:
    # With Go's default, collecting garbage is over a third of its time.
    finished = run_program(tools.KUSTOMIZE.program("kustomize"), "build", folder, variables={"GOGC": "400"})
    if finished.returncode:
        raise Refusal(Finding(folder.name, f"kustomize could not render it: {finished.stderr.strip()}", _FIX))
    return finished.stdout
