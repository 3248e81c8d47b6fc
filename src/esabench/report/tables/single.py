"""The table of one result."""

from collections.abc import Sequence

from esabench.metrics.ratios import Metrics
from esabench.report.tables.between_rows import grid_matters, grid_note
from esabench.report.tables.details import delay
from esabench.report.tables.other_metrics import parameters_note
from esabench.report.tables.sheet import UNDEFINED, Sheet, count, interval, number


def _triple(family: str, score: str) -> tuple[str | None, ...]:
    return f"{family}_precision", f"{family}_recall", f"{family}_{score}"


_ASPECTS = {
    "event-wise": _triple("event", "f"),
    "subsystem-aware": _triple("subsystem", "f"),
    "channel-aware": _triple("channel", "f"),
    "alarming precision": (None, None, "alarming_precision"),
    "timing (ADTQC)": (None, None, "adtqc"),
    "affiliation": _triple("affiliation", "f"),
    "affiliation, official code": ("affiliation_precision", "affiliation_recall_official", "affiliation_f_official"),
}
_SAMPLE_BASED = {
    "point-wise": _triple("point", "f1"),
    "point-adjusted (PA)": _triple("pa", "f1"),
    "random PA": (None, None, "pa_f1_random"),
    "PA%20": _triple("pa_k20", "f1"),
    "PA%K area": (None, None, "pa_k_auc"),
    "TaPR": _triple("tapr", "f1"),
    "eTaPR": _triple("etapr", "f1"),
    "Huet's affiliation": _triple("huet", "f1"),
    **{name.upper().replace("_", "-"): (None, None, name) for name in ("auc_roc", "auc_pr", "vus_roc", "vus_pr")},
    "oracle point-wise": (None, None, "oracle_point_f1"),
    "oracle TaPR": (None, None, "oracle_tapr_f1"),
}


def metrics_sheet(title: str, metrics: Metrics, own_names: Sequence[str] = ()) -> Sheet:
    rows = [
        [family, *(number(metrics[name]) if name else "" for name in names)]
        for family, names in (_ASPECTS | _SAMPLE_BASED).items()
        if names[-1] in metrics
    ]
    rows += [[name, "", "", number(metrics[name])] for name in own_names]
    late = f", with a median delay of {delay(metrics['median_delay_seconds'])}" if metrics["detected_events"] else ""
    notes = [
        f"{metrics['detected_events']:,} of {metrics['events']:,} events found{late}; {metrics['false_alarms']:,} of "
        f"{metrics['alarms']:,} alarms are false, {count(metrics['false_alarms_per_30_days'])} in 30 days.",
        f"The five aspects' scores are F{metrics['beta']:g}, and '{UNDEFINED}' is undefined.",
    ]
    if metrics.get("event_f_low") is not None:
        notes[-1] += (
            f" The event-wise F's bootstrap interval is {interval(metrics['event_f_low'], metrics['event_f_high'])}."
        )
    if metrics["events"] and grid_matters(metrics):
        notes.append(
            f"{grid_note(metrics)} Here it is {number(metrics['tolerant_event_f'])}; only the grid caused "
            f"{metrics['missed_by_grid']:,} of the misses and {metrics['false_alarms_by_grid']:,} of the false alarms."
        )
    if "vus_window" in metrics:
        notes.append(parameters_note(metrics))
    if metrics["label_rows_left_out"]:
        rows_left_out = metrics["label_rows_left_out"]
        notes.append(f"{rows_left_out} label rows cross an end of the span and are left out; see edge_events=clip.")
    return Sheet(title, ["metric", "precision", "recall", "score"], rows, notes, len(_ASPECTS))
