"""Each public name's docstring explains its parameters and has an example that works."""

import inspect
import re
import shutil
from pathlib import Path

import pytest

import esabench
from esabench import thresholds
from scripts.generated.docstrings import as_line, as_markdown, entries, example, sections
from scripts.generated.reference import SETUP, members_of

PUBLIC = {name: getattr(esabench, name) for name in esabench.__all__ if name != "thresholds"}
PUBLIC |= {f"thresholds.{name}": getattr(thresholds, name) for name in thresholds.__all__}
METHODS = {
    f"{kind}.{name}": member
    for kind in ("Monitor", "Run", "Standardizer", "Telemetry")
    for name, member in members_of(PUBLIC[kind]).items()
    if inspect.isfunction(member)
}


def parameters(thing):
    if getattr(thing, "_is_protocol", False) or thing is esabench.EsabenchError:
        return set()
    return {name for name in inspect.signature(thing).parameters if name != "self" and not name.startswith("_")}


def listed(thing):
    found = sections(thing)
    heads = [head for title in ("Parameters", "Attributes") for head, _ in entries(found.get(title, ""))]
    return set(re.findall(r"\w+", " ".join(heads)))


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_has_its_parameters_its_result_and_an_example(name):
    thing = PUBLIC[name]
    assert parameters(thing) <= listed(thing)
    assert inspect.isclass(thing) or "Returns" in sections(thing)
    assert example(thing)
    compile(example(thing), name, "exec")


@pytest.mark.parametrize("name", METHODS)
def test_a_method_names_its_parameters(name):
    method = METHODS[name]
    assert parameters(method) <= listed(method) | set(re.findall(r"`(\w+)`", inspect.getdoc(method)))
    assert example(method) or not name.startswith("Run.")


def test_the_reference_shows_sections_as_a_list_and_the_example_as_code():
    def double(x):
        """Double it.

        Parameters
        ----------
        x : int
            A number, on
            two lines.

        Returns
        -------
        int
            Twice that.

        Examples
        --------
        >>> double(2)
        """

    items = ["- `x`: A number, on two lines.", "- Returns: Twice that."]
    assert as_markdown(double) == ["Double it.", "", *items, "", "```python\ndouble(2)\n```", ""]
    assert as_line(double) == "Double it. `x`: A number, on two lines. Returns: Twice that."


@pytest.mark.slow
def test_the_examples_run():
    names = {}
    exec(SETUP, names)
    (demo,) = Path("data/cache/missions").glob("*/demo")
    shutil.copytree(demo, "my_mission")
    for name, thing in (PUBLIC | METHODS).items():
        exec(compile(example(thing), name, "exec"), dict(names))
