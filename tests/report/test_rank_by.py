"""Any metric orders, tests and draws the entries, and a ranking says what each entry was chosen from."""

from pathlib import Path
from statistics import fmean

import pandas as pd
import pytest
from scipy.stats import ttest_1samp, ttest_ind, wilcoxon

import esabench
from esabench.metrics.registry import SAMPLE_METRICS
from esabench.ranking.seeds import p_with_seeds, widened
from esabench.store.runs import open_run, seal
from esabench.store.winners import note_winner
from tests.helpers import plug_in
from tests.report.examples import tables
from tests.report.test_leaderboard import COLLECTION, write_series

NOISY = """
    import numpy as np
    class Model:
        def __init__(self, seed=0): self.seed = seed
        def fit(self, train): pass
        def score(self, test): return test.column("volt") / 4 + np.random.default_rng(self.seed).normal(size=len(test))
"""


def own_metric():
    Path("plugs/metric").mkdir(parents=True)
    Path("plugs/flagged.py").write_text("class Rows:\n    def evaluate(self, evidence): return evidence.flags.sum()")
    Path("plugs/metric/found.yaml").write_text("_target_: flagged.Rows")


def test_a_leaderboard_has_every_metric_and_is_ranked_by_any(cli):
    for number in range(6):
        write_series(f"series/{number}.csv", height=4 + number, false_alarms=[500] * (number % 2))
    flags = plug_in("noisy", NOISY)
    own_metric()
    keys = ["benchmark", *flags, *COLLECTION, "detectors=[noisy,global_std5]", "chance=[random]", "metric=[found]"]
    keys += ["overrides.global_std5.threshold.level=999", "overrides.noisy.threshold=contamination"]
    keys += ["overrides.global_std5.label=global_std5", "overrides.noisy.label=noisy"]
    assert cli(*keys, "rank_by=vus_rp").refused("vus_pr") and not Path("results").exists()
    result = cli(*keys, "rank_by=vus_pr")

    runs, board = esabench.results(), esabench.leaderboard(rank_by="vus_pr").set_index("label")
    means = runs.fillna({"huet_f1": 0}).groupby("label")[[name for name in SAMPLE_METRICS if name in runs]].mean()
    pd.testing.assert_frame_equal(board.loc[means.index, means.columns], means.astype(float))
    assert dict(board["found_mean"]) == pytest.approx(dict(runs.groupby("label")["found"].mean()))
    # It finds nothing under its threshold, but orders the rows best.
    assert list(board.index) == ["global_std5", "noisy", "random"] and list(board["mean_rank"][:2]) == [1, 2]
    assert list(board.query("vus_pr_low < vus_pr < vus_pr_high").index[:2]) == ["global_std5", "noisy"]
    assert esabench.leaderboard()["label"][0] == esabench.leaderboard(rank_by="found")["label"][0] == "noisy"
    assert esabench.leaderboard(rank_by="-found")["label"][0] == "global_std5"
    assert f"near events. Chance gets {board['vus_pr']['random']:.3f} (random)." in result.out
    assert "mean rank by VUS PR" in result.page.read_text()

    by_series = runs.pivot(index="mission", columns="label", values="vus_pr")
    (pair,) = esabench.compare("global_std5", "noisy", rank_by="vus_pr").itertuples()
    assert pair.first_vus_pr == board["vus_pr"]["global_std5"] and 0 < pair.low < pair.difference < pair.high
    assert pair.p == pytest.approx(wilcoxon(by_series["global_std5"], by_series["noisy"]).pvalue)
    assert pd.read_csv(tables() / "leaderboard_pairs.csv")["lead"][0] == pytest.approx(pair.difference)
    assert list(pd.read_csv(tables() / "leaderboard_metrics.csv")["AUC PR"]) == pytest.approx(list(board["auc_pr"]))
    assert cli("report", "rank_by=nothing").refused("rank_by")


def test_one_test_set_is_ranked_by_any_metric_and_tested_over_seeds(cli):
    keys = ["benchmark", *plug_in("noisy", NOISY), *write_series("pump.csv", height=4), "chance=false", "seeds=[1,2,3]"]
    keys += ["detectors=[noisy,global_std3,global_std5]", "overrides.global_std5.threshold.level=999"]
    assert "No chance baseline has a value here" in cli(*keys, "rank_by=auc_pr").out
    ranking = pd.read_csv(tables() / "ranking.csv")
    assert list(ranking["rank"]) == [1, 1, 3] and ranking["detector"][2] == "noisy"
    by_seed = esabench.results().query("label == 'noisy'")["auc_pr"]
    (pair,) = esabench.compare("global_std5", "noisy", rank_by="auc_pr").itertuples()
    assert pair.p == pytest.approx(ttest_1samp(by_seed, pair.first_auc_pr).pvalue) and "seeds" in pair.test
    assert esabench.compare("global_std5", "global_std3", rank_by="auc_pr")[["low", "p"]].isna().all(axis=None)


def test_the_test_over_seeds_is_welchs():
    first, second = [0.3, 0.5, 0.45], [0.1, 0.12, 0.2, 0.16]
    theirs = ttest_ind(first, second, equal_var=False)
    lead = fmean(first) - fmean(second)
    assert widened(lead, None, [first, second], 0.9) == pytest.approx(tuple(theirs.confidence_interval(0.9)))
    assert p_with_seeds(lead, None, [first, second]) == pytest.approx(theirs.pvalue)


@pytest.mark.parametrize("is_collection", [False, True])
@pytest.mark.quick_cases("False")
def test_rankings_say_what_an_entry_was_chosen_from(cli, is_collection):
    alone = write_series("series/pump.csv")
    keys = ["benchmark", *(COLLECTION if is_collection else alone), "chance=false"]
    cli(*keys, "detector=global_std3", "detector.threshold.level=2,3,4")
    cli(*keys, "detector=global_std5", "detector.threshold.level=5,7")
    winner = esabench.results().query("label == 'global_std5 threshold.level=7'")["folder"].item()
    note_winner(open_run(Path(winner)), 20)

    for frame in (esabench.results(), esabench.leaderboard()):
        rows = frame.sort_values("label")[["chosen_from", "chosen_on_test"]].to_numpy().tolist()
        assert rows == [[3, True]] * 3 + [[1, False], [20, False]]
    report = cli("report")
    latex = (tables() / ("leaderboard.tex" if is_collection else "ranking.tex")).read_text()
    for text in (report.out, report.page.read_text(), latex):
        assert "1 of 3 on test" in text and "tuned: 1 of 20" in text and "an optimistic figure" in text
    assert "1 of 3 on test" in cli(*keys, "detector=global_std3").out  # The sweep's best, ranked without the others.


@pytest.mark.parametrize("is_shared", [False, True])
def test_a_stored_config_is_read_back_whole_and_is_each_runs_own(is_shared):
    run = open_run(esabench.run("global_std5", *write_series("pump.csv")).folder)
    names = ["a", "b"]
    config = {"text": "line\nkey: value\n\n" + "word " * 40, "list": names, "other": names if is_shared else [1]}
    (run.folder / "run.json").unlink()
    seal(run.folder, config, run.record)
    open_run(run.folder).config["list"].clear()
    assert open_run(run.folder).config == config
