"""`infra` and `components` are common names, which a user's project may have too. This lets both be imported."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType

_ROOT = Path(__file__).resolve().parents[1]
_NAMES = ("components", "infra")


def is_ours(file: str) -> bool:
    return any(Path(file).resolve().is_relative_to(_ROOT / name) for name in (*_NAMES, "kubeflow_eks"))


def shadowed() -> list[str]:
    """The names under which an import would find the project's own module."""
    found = {name: PathFinder.find_spec(name) for name in _NAMES}
    return [name for name, spec in found.items() if spec and not is_ours(spec.origin or "")]


@contextmanager
def own_packages() -> Iterator[None]:
    """Imports made inside find ours. Afterwards the names are the project's again, and ours live on by reference."""
    names = shadowed()
    theirs = _take(names)
    try:
        for name in names:
            spec = PathFinder.find_spec(name, [str(_ROOT)])
            assert spec and spec.loader
            sys.modules[name] = module_from_spec(spec)
            spec.loader.exec_module(sys.modules[name])
        yield
    finally:
        _take(names)
        sys.modules.update(theirs)


@contextmanager
def projects_packages() -> Iterator[None]:
    """The reverse, for a project that joins Python's path after ours were imported."""
    names = [name for name in shadowed() if is_ours(getattr(sys.modules.get(name), "__file__", None) or "")]
    ours = _take(names)
    try:
        yield
    finally:
        _take(names)
        sys.modules.update(ours)


def _take(names: list[str]) -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in names}
