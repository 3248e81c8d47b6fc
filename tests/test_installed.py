"""The wheel, away from the checkout."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import ROOT, command, mini
from tests.report.examples import latest


@pytest.mark.slow
def test_the_manuals_detector_is_checked_swept_and_ranked_from_a_wheel():
    options = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--target", "site-packages"]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, ROOT], check=True, capture_output=True)
    environment = os.environ | {"PYTHONPATH": str(Path("site-packages").absolute())}
    where = [sys.executable, "-c", "from esabench.conf_files import CONF; print(CONF)"]
    assert subprocess.check_output(where, env=environment, text=True).startswith(str(Path.cwd()))

    manual = (ROOT / "docs/detectors.md").read_text("utf-8")
    for name, text in re.findall(r"```\w+\n# (my_\S+)\n(.*?)```", manual, re.DOTALL):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)

    def run(*arguments):
        result = command(*arguments, "--config-dir", "my_conf", "device=cpu", env=environment)
        assert result.code == 0, result
        return result.out

    assert re.search(r"R2 +online +yes", run("check", "detector=steps"))
    ranked = run("benchmark", *mini(), "detector=steps", "detector.threshold.level=4,8", "chance=false")
    assert "steps threshold.level=8" in ranked and "steps threshold.level=8" in latest().read_text()
