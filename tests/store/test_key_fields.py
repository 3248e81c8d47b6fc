"""Keys are made of listed fields. tests/released holds the keys themselves."""

from dataclasses import fields
from types import SimpleNamespace

import numpy as np
import pytest

from esabench.config.settings import Resampling, Split
from esabench.data.counters import Counter
from esabench.data.resample import Grid
from esabench.files import digest
from esabench.identity.key_fields import KEY_FIELDS, key_text
from esabench.metrics.samples import SampleSettings
from esabench.metrics.uncertainty import Bootstrap
from esabench.pipeline.evaluate import EvaluationSettings
from esabench.post.processing import PostProcessing

CLASSES = {
    "Resampling": Resampling,
    "Split": Split,
    "Grid": Grid,
    "PostProcessing": PostProcessing,
    "EvaluationSettings": EvaluationSettings,
    "SampleSettings": SampleSettings,
    "Bootstrap": Bootstrap,
}
# JobKeys adds each of these to a key only where it is set.
KEYED_SEPARATELY = {"PostProcessing": {"lead"}, "EvaluationSettings": {"edge_events"}}
NEVER_STORED = {"Grid": {"first_row", "goes_on"}}  # Only a monitor sets them.


@pytest.mark.parametrize("label", KEY_FIELDS)
def test_every_setting_is_in_a_key(label):
    keyed = {*KEY_FIELDS[label], *KEYED_SEPARATELY.get(label, ()), *NEVER_STORED.get(label, ())}
    assert {field.name for field in fields(CLASSES[label])} == keyed, "see identity/key_fields.py"


def test_a_counter_keeps_the_order_of_fields_that_its_key_has():
    assert [field.name for field in fields(Counter)] == ["direction", "usual_step", "largest_step", "highest"]


def test_the_text_does_not_follow_the_class():
    renamed = SimpleNamespace(rows=8, start=0, period=30, added=1)
    assert key_text("Grid", renamed) == key_text("Grid", Grid(0, 30, 8)) == "Grid(start=0, period=30, rows=8)"
    with pytest.raises(AttributeError, match="rows"):
        key_text("Grid", SimpleNamespace(start=0, period=30, length=8))
    with pytest.raises(TypeError, match="int64"):
        key_text("Grid", Grid(0, 30, np.int64(8)))


@pytest.mark.parametrize("value", [Grid(0, 30, 8), np.int64(8), {1, 2}])
def test_a_key_takes_plain_values_only(value):
    with pytest.raises(TypeError):
        digest({"setting": [value]})
