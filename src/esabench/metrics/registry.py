"""Every built-in metric, by its name in metrics.json. Runs, `score_samples` and the tables all read this file.

To add one, write a function that takes `ScoredRows` and returns its values by name, and give it an entry in
SAMPLE_METRICS. Then run scripts/seal. Runs that were stored before stay valid, and show the metric as missing.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from esabench.metrics.affiliation import huet
from esabench.metrics.curves import curves, oracle_tapr
from esabench.metrics.point_adjust import point_adjust
from esabench.metrics.range_based import range_based
from esabench.metrics.ratios import Metrics
from esabench.metrics.samples import ScoredRows
from esabench.metrics.tapr import etapr, tapr
from esabench.metrics.vus import vus


@dataclass(frozen=True)
class MetricInfo:
    """What a table needs to know about a metric."""

    title: str
    """The heading of its column."""
    rewards: str
    """What a detector must do to score well."""
    _: KW_ONLY
    family: str | None = None
    """If the metric is an F score, it comes with FAMILY_precision and FAMILY_recall."""
    higher_is_better: bool = True
    ranks: bool = True
    """False for a figure that is shown only for comparison."""
    is_oracle: bool = False
    """Whether it picks the best threshold on the test labels."""

    @property
    def parts(self) -> tuple[str, ...]:
        """The names of its precision and its recall, if it has them."""
        return (f"{self.family}_precision", f"{self.family}_recall") if self.family else ()


@dataclass(frozen=True)
class SampleMetric(MetricInfo):
    """A metric that counts rows of the grid."""

    function: Callable[[ScoredRows], Metrics]
    """Returns values by name, and leaves out one that is undefined. If entries share a function, it is called once."""
    needs: Literal["flags", "scores"]


# ESA-ADB's five aspects measure time. The paper fixes them, and `aspects.evaluate` computes them together.
ASPECTS = {
    "event_f": MetricInfo("event F", "finding events with few false alarms", family="event"),
    "subsystem_f": MetricInfo("subsystem F", "naming the affected subsystems", family="subsystem"),
    "channel_f": MetricInfo("channel F", "naming the affected channels", family="channel"),
    "alarming_precision": MetricInfo("alarming", "one alarm for each event"),
    "adtqc": MetricInfo("timing", "alarms that start when the event does"),
    "affiliation_f": MetricInfo("affiliation F", "alarms near events, and covering them", family="affiliation"),
}

SAMPLE_METRICS = {
    "point_f1": SampleMetric("point F1", "covering long events", point_adjust, "flags", family="point"),
    "pa_f1": SampleMetric("PA F1", "touching long events", point_adjust, "flags", family="pa"),
    "pa_f1_random": SampleMetric("random PA", "nothing: it is PA F1 by chance", point_adjust, "flags", ranks=False),
    "pa_k20_f1": SampleMetric(
        "PA%20 F1", "covering a fifth of each event", point_adjust, "flags", family="pa_k20", ranks=False
    ),
    "pa_k_auc": SampleMetric("PA%K area", "covering part of each event", point_adjust, "flags"),
    "range_f1": SampleMetric("range F1", "covering each event, and little else", range_based, "flags", family="range"),
    "range_front_f1": SampleMetric(
        "front range F1", "covering the start of each event", range_based, "flags", family="range_front"
    ),
    "tapr_f1": SampleMetric("TaPR F1", "covering each event, long or short", tapr, "flags", family="tapr"),
    "etapr_f1": SampleMetric("eTaPR F1", "alarms that lie mostly on events", etapr, "flags", family="etapr"),
    "huet_f1": SampleMetric("Huet F1", "alarms near events", huet, "flags", family="huet"),
    "auc_roc": SampleMetric("AUC ROC", "scoring labelled rows above the others", curves, "scores"),
    "auc_pr": SampleMetric("AUC PR", "giving the top scores to labelled rows", curves, "scores"),
    "vus_roc": SampleMetric("VUS ROC", "scoring the rows in and near events above the others", vus, "scores"),
    "vus_pr": SampleMetric("VUS PR", "giving the top scores to rows in and near events", vus, "scores"),
    "oracle_point_f1": SampleMetric(
        "oracle point F1", "covering long events", curves, "scores", ranks=False, is_oracle=True
    ),
    "oracle_pa_f1": SampleMetric("oracle PA F1", "touching long events", curves, "scores", ranks=False, is_oracle=True),
    "oracle_tapr_f1": SampleMetric(
        "oracle TaPR F1", "covering each event, long or short", oracle_tapr, "scores", ranks=False, is_oracle=True
    ),
}

METRICS: dict[str, MetricInfo] = {**ASPECTS, **SAMPLE_METRICS}


def is_metric_of_flags(name: str) -> bool:
    return name in SAMPLE_METRICS and SAMPLE_METRICS[name].needs == "flags"
