"""scripts/setup with the real pip, on tiny stand-ins for torch and CUDA in a folder. No index is asked."""

import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import requires
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]


def wheel(folder, name, version, files=(), needs=None):
    Path(folder).mkdir(exist_ok=True)
    stem = f"{name.replace('-', '_')}-{version}"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    files = dict(files) | {
        f"{stem}.dist-info/METADATA": metadata + (f"Requires-Dist: {needs}\n" if needs else ""),
        f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{stem}.dist-info/RECORD"] = "".join(f"{file},,\n" for file in files)
    with zipfile.ZipFile(f"{folder}/{stem}-py3-none-any.whl", "w") as archive:
        for file, text in files.items():
            archive.writestr(file, text)


@pytest.fixture
def clone():
    """As with the real packages, the cuDNN of CUDA 12 and that of CUDA 13 install the same file."""
    for cuda in (12, 13):
        wheel("usual", f"nvidia-cudnn-cu{cuda}", "9", {"cudnn.py": f"cuda = {cuda}"})
    builds = [("usual", "1", 12), ("usual", "2", 13), ("own", "2+cu126", 12), ("own", "3+cu126", 12)]
    for folder, version, cuda in builds:
        code = f"import cudnn; assert cudnn.cuda == {cuda}; print('{version}')"
        wheel(folder, "torch", version, {"torch.py": code}, f"nvidia-cudnn-cu{cuda}")
    wheel("usual", "nvidia-ml-py", "1", {"pynvml.py": ""})
    wheel("built", "project", "1")
    Path("backend.py").write_text(
        "import os, shutil\n"
        "def build_editable(folder, *_, **__):\n"
        "    return os.path.basename(shutil.copy('built/project-1-py3-none-any.whl', folder))\n"
    )
    Path("pyproject.toml").write_text('[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]')
    Path("requirements.lock").write_text("torch==2\n")
    Path("scripts").mkdir()
    shutil.copy(ROOT / "scripts/setup", "scripts")


def run(*command, wheels="usual", **variables):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PIP_", "TORCH_BUILD"))}
    environment |= {"PIP_CONFIG_FILE": os.devnull, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": wheels, "PIP_LOG": "pip.log"}
    environment |= {"PYTHON": sys.executable, "PYTHONDONTWRITEBYTECODE": "1", "PIP_NO_COMPILE": "0", **variables}
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def torch_after_setup(**keys):
    result = run("scripts/setup", **keys)
    assert result.returncode == 0, result.stderr
    return run(".venv/bin/python", "-c", "import torch").stdout.strip()


@pytest.mark.slow
def test_the_chosen_build_is_kept_and_never_mixed_with_another(clone):
    assert torch_after_setup() == "2" and "/whl/" not in Path("pip.log").read_text()

    # Another release, installed by hand, has overwritten cuDNN. The next change to the lock mends that.
    assert run(".venv/bin/python", "-m", "pip", "install", "torch==1", "nvidia-ml-py").returncode == 0
    Path("requirements.lock").write_text("# Changed.\ntorch==2\n")
    assert torch_after_setup() == "2"

    assert run("scripts/setup", TORCH_BUILD="cu126").returncode != 0  # As if the download were cut.
    assert torch_after_setup(wheels="usual own") == "2+cu126" and "/whl/cu126" in Path("pip.log").read_text()
    Path("requirements.lock").write_text("torch==3\n")
    assert torch_after_setup(wheels="usual own") == "3+cu126"

    Path("requirements.lock").write_text("torch==2\n")
    assert torch_after_setup(TORCH_BUILD="default") == "2"
    assert run(".venv/bin/python", "-c", "import pynvml").returncode == 0


def test_an_unknown_build_is_refused_before_anything_changes(clone):
    result = run("scripts/setup", TORCH_BUILD="cu162")
    assert result.returncode == 2 and "cu126, cpu or default" in result.stderr and not Path(".venv").exists()


def test_no_dependency_rules_out_a_lower_bound():
    ours = [
        Requirement(line) for line in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    ]
    least = {each.name: bound.version for each in ours for bound in each.specifier if bound.operator == ">="}
    for dependency in ours:
        for theirs in map(Requirement, requires(dependency.name) or []):
            if theirs.name in least and (not theirs.marker or theirs.marker.evaluate({"extra": ""})):
                assert least[theirs.name] in theirs.specifier, f"{dependency.name} needs {theirs}"
