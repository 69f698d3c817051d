import json
import subprocess
from pathlib import Path

import pytest

from kubeflow_eks.operate.smoke.pipeline import COMPILED
from tests.servers.libraries import KFP, python_with

pytestmark = pytest.mark.servers


def test_the_compiled_pipeline_is_what_the_sdk_of_the_pinned_pipelines_makes(tmp_path):
    source = Path(__file__).with_name("pipeline_source.py")
    subprocess.run([python_with(KFP), source, tmp_path / "pipeline.json"], check=True)
    assert json.loads((tmp_path / "pipeline.json").read_text()) == json.loads(COMPILED.read_text())
