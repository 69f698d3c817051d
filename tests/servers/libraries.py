"""Libraries from PyPI whose pins conflict with Pulumi's, each in a Python environment of its own in the cache."""

import subprocess
import sys

from filelock import FileLock

from kubeflow_eks.tools import cache_folder

KFP = "kfp==2.16.1"


def python_with(requirement, base=sys.executable):
    folder = cache_folder() / "tools" / requirement.replace("==", "-")
    python = folder / "bin" / "python"
    with FileLock(f"{folder}.lock"):
        if not (folder / ".complete").exists():
            uv = [sys.executable, "-m", "uv", "--quiet", "--native-tls"]
            subprocess.run([*uv, "venv", "--clear", "--python", base, folder], check=True)
            subprocess.run([*uv, "pip", "install", "--python", python, requirement], check=True)
            (folder / ".complete").touch()
    return python
