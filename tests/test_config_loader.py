"""The quick way to compose a job's config, against Hydra's own."""

import pytest

from esabench.conf_files import CONF, options
from esabench.config.composing import Configs, resolved
from tests.helpers import EXAMPLES


@pytest.mark.parametrize("detector", options("detector", [CONF, EXAMPLES]))
@pytest.mark.quick_cases("hbos", "ensemble", "telemanom_esa_pruned", "next_row")
def test_the_quick_way_composes_what_hydra_does(detector):
    configs = Configs([EXAMPLES])
    keys = [
        "mission=mission1",
        f"detector={detector}",
        "channels=full",
        "+detector.model.own=${beta}",
        "~post.memory_delay",
    ]
    assert resolved(configs.loader.load_job_quickly(keys)) == resolved(configs.compose("run", keys))
