"""The field's usual metrics beside chance, and where they disagree."""

import numpy as np
import pandas as pd

from esabench.metrics.ratios import Metrics
from esabench.ranking.standings import Standing
from esabench.report.tables.means import mean_score
from esabench.report.tables.rankings import CHANCE_NOTE, scored
from esabench.report.tables.sheet import Sheet, count, f_note, number, with_best

# The oracle's are not among them: a threshold picked on the test labels never ranks.
RANKED = {
    "event_f": "event F",
    "point_f1": "point F1",
    "pa_f1": "PA F1",
    "pa_k_auc": "PA%K area",
    "tapr_f1": "TaPR F1",
    "etapr_f1": "eTaPR F1",
    "huet_f1": "Huet F1",
    "auc_roc": "AUC ROC",
    "auc_pr": "AUC PR",
    "vus_roc": "VUS ROC",
    "vus_pr": "VUS PR",
}
_ORACLES = {"oracle_point_f1": "oracle point F1", "oracle_pa_f1": "oracle PA F1", "oracle_tapr_f1": "oracle TaPR F1"}


def parameters_note(metrics: Metrics) -> str:
    """Return the note that gives the settings of the sample-based metrics."""
    return (
        "TaPR: theta {tapr_theta:g}, delta {tapr_delta:g}, alpha {tapr_alpha:g}. eTaPR: theta_p {etapr_theta_p:g}, "
        "theta_r {etapr_theta_r:g}. VUS: window {vus_window:g}. 'random PA' is for as many flags placed at random."
    ).format(**metrics)


def sample_sheet(standing: Standing) -> Sheet:
    entries = standing.finished
    columns = [(name, title) for name, title in RANKED.items() if name != "event_f"]
    columns.insert(2, ("pa_f1_random", "random PA"))  # Beside PA F1.
    rows = []
    for entry in entries:
        row = [entry.label]
        for name, _ in columns:
            row.append(scored(standing, entry, name) if name in RANKED else mean_score(entry, name))
        rows.append(row)
    notes = [parameters_note(entries[0].metrics)]
    if standing.chance:
        notes.append(CHANCE_NOTE)
    header = ["detector", *(title for _, title in columns)]
    return with_best(Sheet("Other metrics", header, rows, notes, len(standing.ranking)), highest=RANKED.values())


def oracle_sheet(standing: Standing) -> Sheet:
    entries = standing.finished
    has_random = any(entry.runs[0].detector == "random" for entry in standing.chance)
    names = [name for name in _ORACLES if name in entries[0].metrics]
    if not has_random:  # This figure means something only beside that of random scores.
        names = [name for name in names if name != "oracle_pa_f1"]
    rows = [[entry.label, *(scored(standing, entry, name) for name in names)] for entry in entries]
    notes = ["Each threshold is the best on the test labels, which no detector can know. These figures never rank."]
    if standing.chance:
        notes.append(CHANCE_NOTE)
    header = ["detector", *(_ORACLES[name] for name in names)]
    return with_best(Sheet("With the best threshold", header, rows, notes, len(standing.ranking)), highest=header[1:])


def _values(standing: Standing) -> pd.DataFrame:
    """Return the ranked detectors' metrics, rounded as they print, with a row for each detector."""
    table = pd.DataFrame({entry.label: entry.metrics for _, entry in standing.ranking}, index=list(RANKED))
    return table.T.astype(float).round(standing.decimals).rename(columns=RANKED)


def ranks_sheet(standing: Standing) -> Sheet:
    ranks = _values(standing).rank(method="min", ascending=False)
    rows = []
    for label, own_ranks in ranks.iterrows():
        cells = [count(None if np.isnan(rank) else int(rank)) for rank in own_ranks]
        rows.append([str(label), *cells])
    sheet = Sheet("Rank under each metric", ["detector", *ranks.columns], rows, [f_note(standing.beta)])
    return with_best(sheet, lowest=RANKED.values())


def agreement_sheet(standing: Standing) -> Sheet:
    taus = _values(standing).corr("kendall", min_periods=2)
    rows = [[str(name), *(number(float(tau), 2) for tau in row)] for name, row in taus.iterrows()]
    notes = [f_note(standing.beta), "1: the two metrics order the ranked detectors alike; -1: in reverse."]
    return Sheet("Kendall's tau between the metrics", ["metric", *taus.columns], rows, notes)
