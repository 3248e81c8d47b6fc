"""What a model says of its own cost."""

from esabench.config.composing import Configs
from esabench.experiments.cost_estimate import job_size, memory_needed
from esabench.pipeline.job import Job
from tests.helpers import plain_mission


def test_the_memory_estimate_includes_the_search_of_knn():
    keys = plain_mission()
    knn, hbos = (Job(Configs().resolve("run", [f"detector={name}", *keys])) for name in ("knn", "hbos"))
    knn.dataset.load_telemetry()  # Resampling would otherwise set the peak.
    size = job_size(knn)
    search = (size.training_rows + size.test_rows) * (6 * size.targets + 50)
    assert memory_needed(knn) - memory_needed(hbos) == search > 0
