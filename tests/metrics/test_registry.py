import esabench
from esabench.metrics.registry import SAMPLE_METRICS, SampleMetric
from esabench.metrics.samples import SampleSettings
from tests.helpers import plain_mission


def test_the_entries_name_every_value_that_their_functions_return():
    values = esabench.score_samples([0, 1, 1, 0], [0, 1, 0, 1], [0, 3, 1, 2], oracle_tapr=True)
    named = {name for score, metric in SAMPLE_METRICS.items() for name in (score, *metric.parts)}
    assert set(values) == named | set(SampleSettings().as_metrics()) and None not in values.values()


def test_a_new_metric_is_one_entry_and_leaves_stored_runs_valid(monkeypatch):
    mission = plain_mission()
    before = esabench.run("global_std5", *mission)

    def flagged_rows(samples):
        return {"flagged_rows": samples.alarms.total()}

    entry = SampleMetric("flagged rows", "few flags", flagged_rows, "flags", higher_is_better=False)
    monkeypatch.setitem(SAMPLE_METRICS, "flagged_rows", entry)
    assert esabench.score_samples([0, 1, 0], [1, 1, 0])["flagged_rows"] == 2
    again, new = (esabench.run(name, *mission) for name in ("global_std5", "global_std3"))
    assert again.folder == before.folder and "flagged_rows" not in again.metrics and new.metrics["flagged_rows"] > 0
    table = esabench.results().set_index("detector")
    assert table["rank"].notna().all()
    assert dict(table["flagged_rows"].isna()) == {"global_std5": True, "global_std3": False}
