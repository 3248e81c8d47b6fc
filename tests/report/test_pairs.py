"""Comparing two entries."""

import itertools

import numpy as np
import pandas as pd
import pytest

import esabench
from esabench.metrics.uncertainty import Bootstrap, swap_test
from esabench.ranking.leaderboard import event_f
from esabench.report.comparing import compare
from tests.report.examples import copies, spikes, tables, tables_of


def blocks(detected, false_alarms):
    columns = {"start": 0, "events": 1, "detected": detected, "false_alarms": false_alarms}
    return pd.DataFrame(columns | {"alarmed_nominal_seconds": 0.0, "nominal_seconds": 100.0})


def test_p_is_that_of_trying_every_exchange():
    first, second = blocks([1, 1, 1, 1, 1, 0], [0, 1, 0, 0, 0, 0]), blocks([1, 0, 0, 1, 0, 0], [2, 0, 1, 1, 0, 3])

    def gap(is_exchanged):
        both = [first.where(~is_exchanged, second, axis=0).sum(), second.where(~is_exchanged, first, axis=0).sum()]
        scores = [
            event_f(np.array([own["detected"], 6 - own["detected"], own["false_alarms"], 0, 600]), 0.5) for own in both
        ]
        return abs(scores[0] - scores[1])

    gaps = np.array([gap(pd.Series(choice)) for choice in itertools.product([False, True], repeat=6)])
    ours, theirs = (Bootstrap(blocks=6).resampled([each], 0.5) for each in (first, second))
    assert swap_test(ours, theirs, 0.5) == pytest.approx(np.mean(gaps >= gaps[0] - 1e-12), abs=0.01)
    assert swap_test(ours, ours, 0.5) == 1


def test_any_two_entries_are_compared_by_label(cli):
    cli("benchmark", *spikes(), "detector=global_std3", "detector.threshold.level=3,5,99", "chance=[always_on]")
    best, middle, worst = "global_std3", "global_std3 threshold.level=5", "global_std3 threshold.level=99"
    scores = esabench.results().set_index("label")["event_f"]
    (far,), (back,) = compare(best, worst).itertuples(), compare(worst, best).itertuples()
    assert far.difference == scores[best] - scores[worst] == -back.difference and far.enough_events
    assert 0 < far.low < far.difference < far.high and (back.low, back.p) == pytest.approx((-far.high, far.p))
    assert far.p < 0.01 < compare(best, middle)["p"][0] and compare(best, "always_on")["difference"][0] > 0.9

    table = pd.read_csv(tables_of("mission-all-full") / "pairs.csv", index_col=["detector", "against"])
    assert len(table) == 3 and table.loc[(best, worst), "differs"] == "yes"
    assert list(table.loc[(best, worst), ["lead", "95% interval low", "p"]]) == pytest.approx(
        [far.difference, far.low, far.p]
    )
    for written in (f"[{best}, {worst}]", f"['{best}',\"{worst}\"]"):
        printed = cli("report", f"compare={written}").out
        assert f"{far.difference:+.3f}  [{far.low:.3f}, {far.high:.3f}]" in printed and "Report:" not in printed
    assert cli("report", "compare=[always_on,global_std]").refused("Unknown entry 'global_std'", best)
    assert cli("report", "compare=always_on").refused("two labels")
    assert cli("report", "compare=[always_on,always_on]").refused("two different")


def test_a_leaderboards_entries_are_compared_over_its_series(cli):
    spikes(events=3)
    keys = [*copies(3), "detectors=[global_std3,global_std5]"]
    assert cli("benchmark", *keys, "chance=[random]", "seeds=[1,2]").code == 0
    table, board = compare("global_std3", "global_std5"), esabench.leaderboard()
    pooled = table.iloc[-1]
    assert len(table) == 1 and pooled["setting"].startswith("Leaderboard") and not table["enough_events"].any()
    assert pooled["difference"] == pytest.approx(board["event_f"][0] - board["event_f"][1])
    assert pooled["p"] == 2 / 2**3 and pooled["low"] > 0
    written = pd.read_csv(tables() / "leaderboard-folder/leaderboard.csv")
    ends = written.loc[2, ["95% interval low", "95% interval high"]]
    assert list(ends) == pytest.approx(list(board.loc[2, ["event_f_low", "event_f_high"]]))
    by_seed = esabench.results().query("detector == 'random'").groupby("seed")["false_alarms"].sum()
    assert list(written["found"][:2]) == [9, 6] and by_seed.std() > 0
    assert list(written.loc[2, ["false alarms", "false alarms std"]]) == pytest.approx([by_seed.mean(), by_seed.std()])
