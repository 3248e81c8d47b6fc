"""Seeds widen intervals and weaken tests, and a table says how clear its first place is."""

from pathlib import Path

import pandas as pd
import pytest

import esabench
from esabench.ranking import statistics
from esabench.ranking.leaderboard import Contestant
from esabench.ranking.seeds import p_with_seeds, widened
from esabench.ranking.standings import standings
from esabench.ranking.statistics import Difference, SeriesDuel
from esabench.ranking.verdicts import Verdict
from esabench.store.runs import all_runs
from scripts.benchmarks.coverage import coverage_over_seeds
from tests.helpers import plug_in
from tests.report.examples import spikes, tables
from tests.report.test_leaderboard import COLLECTION, limit, write_series

LUCKY = """
    class Model:
        def __init__(self, seed=0): self.seed = seed
        def fit(self, train): pass
        def score(self, test): return 1.0 * (test.values[:, 0] > 3) * (self.seed != 3)
"""


def test_seeds_that_agree_change_nothing_and_others_only_widen():
    assert widened(0.5, (0.4, 0.7), [[0.5, 0.5, 0.5]], 0.95) == (0.4, 0.7)
    assert widened(0.5, (0.4, 0.7), [[0.5, 0.5 + 1e-9]], 0.95) == pytest.approx((0.4, 0.7))
    assert p_with_seeds(0.1, 0.01, [[0.5, 0.5 + 1e-9], [0.4]]) == pytest.approx(0.01)
    low, high = widened(0.5, (0.4, 0.7), [[0.4, 0.5, 0.6]], 0.95)
    assert low < 0.4 and high > 0.7 and p_with_seeds(0.1, 0.01, [[0.4, 0.5, 0.6], [0.4]]) > 0.05
    assert p_with_seeds(0.0, 1.0, [[0.4, 0.6], [0.5]]) == 1


def test_the_interval_holds_the_truth_where_series_alone_would_miss_it():
    without, with_seeds = coverage_over_seeds(series=30, seeds=3, seed_spread=0.05, trials=300)
    assert without < 0.85 and 0.88 < with_seeds < 0.99


@pytest.mark.parametrize(
    ("ends", "p", "corrected", "duel", "reason"),
    [
        ((0.1, 0.3), 0.001, 0.01, (9, 1, 40), None),
        ((-0.1, 0.3), 0.4, 1.0, (6, 4, 10), None),
        ((0.1, 0.3), 0.02, 0.2, (9, 1, 40), "many pairs"),
        ((0.1, 0.3), 0.0625, 0.0625, (5, 0, 15), "few series"),
        ((0.1, 0.3), 0.4, 0.4, (6, 4, 10), "uneven lead"),
        ((0.1, 0.3), 0.4, 0.4, None, "few blocks"),
        ((-0.1, 0.3), 0.001, 0.01, (20, 1, 190), "small wins"),
        ((-0.01, 0.3), 0.04, 0.04, None, "borderline"),
        ((0.1, 0.3), 0.001, 0.01, (1, 20, -190), "opposite ways"),
    ],
)
def test_a_lead_is_clear_only_if_interval_and_test_agree(ends, p, corrected, duel, reason):
    verdict = Verdict(Difference("a", "b", 0.6, 0.4, *ends, p, 30, duel and SeriesDuel(*duel)), corrected)
    assert verdict.disagreement == reason and verdict.is_clear == (reason is None and p < 0.05)


def test_a_leaderboards_score_is_the_mean_of_the_seeds_scores_as_its_spread_says(cli):
    write_series("series/clean.csv")
    write_series("series/noisy.csv", false_alarms=[500])
    flags = plug_in("lucky", LUCKY, "{_target_: esabench.thresholds.Fixed, level: 0.5}")
    keys = ["benchmark", *flags, *COLLECTION, "detectors=[lucky]", "chance=false"]
    cli(*keys, "seeds=[1]")
    metrics = ["event_f", "count_f", "huet_f1"]
    alone = esabench.leaderboard().loc[0, metrics]
    cli(*keys, "seeds=[1,3]", "rank_by=huet_f1")  # With seed 3 it is silent, and scores 0.
    assert list(esabench.leaderboard().loc[0, metrics]) == pytest.approx(list(alone / 2))
    written = pd.read_csv(tables() / "leaderboard-folder/leaderboard.csv").loc[0]
    assert written["event F std"] == pytest.approx(written["event F"] * 2**0.5)
    assert pd.read_csv(tables() / "leaderboard_series.csv")["lucky score"].mean() == pytest.approx(alone["huet_f1"] / 2)


def test_a_seed_that_is_silent_on_one_series_still_counts_on_the_others(cli):
    write_series("series/clean.csv")
    write_series("series/noisy.csv", false_alarms=[500])
    source = """
        class Model:
            def __init__(self, seed=0): self.seed = seed
            def fit(self, train): pass
            def score(self, test):
                flags = test.values[:, 0] > 3
                is_noisy = (np.diff(1 * flags) > 0).sum() > 1
                return np.roll(1.0 * flags, self.seed) * (self.seed != 3 or not is_noisy)
    """
    keys = [*plug_in("patchy", source), *COLLECTION, "detectors=[patchy]", "chance=false", "seeds=[1,3]"]
    cli("benchmark", *keys, "rank_by=median_delay_seconds")
    runs = esabench.results()
    by_series = runs.groupby("mission")["median_delay_seconds"]
    assert list(by_series.count()) == [2, 1]
    board = esabench.leaderboard(rank_by="median_delay_seconds")
    assert board.loc[0, "median_delay_seconds"] == pytest.approx(by_series.mean().mean())
    [delay] = pd.read_csv(tables() / "leaderboard-folder/leaderboard.csv").filter(regex="delay.* std").iloc[0]
    assert delay == pytest.approx(by_series.std().iloc[0] / 2)  # The two seeds differ on one series of two.

    cli("benchmark", *keys, "rank_by=huet_f1")  # A series' own ranking gives the value that the leaderboard takes.
    [noisy] = [each for each in standings(all_runs(Path("results"))) if "noisy" in each.title]
    assert noisy.entries[0].metrics["huet_f1"] == runs[runs["mission"].str.contains("noisy")]["huet_f1"].max() / 2


def test_one_unlucky_seed_makes_a_lead_on_every_series_unclear(cli):
    for number in range(6):
        write_series(f"series/{number}.csv")
    limit("silent", limit=99)
    flags = plug_in("lucky", LUCKY, "{_target_: esabench.thresholds.Fixed, level: 0.5}")
    keys = ["benchmark", *flags, *COLLECTION, "detectors=[lucky,silent]", "chance=false"]
    few = cli(*keys, "seeds=[1]", "collection.series=[0*,1*,2*]").out
    assert "disagree because the two differ on fewer than 6 series" in few
    assert pd.read_csv(tables() / "leaderboard_pairs.csv")["interval disagrees"][0] == "few series"
    one = cli(*keys, "seeds=[1]").out
    assert "First place is clear: lucky leads" in one and "luck is not known for lucky" in one

    two = cli(*keys, "seeds=[1,3]")
    assert "First place is not clear: lucky cannot be told from silent" in two.out and "± 0.70" in two.out
    (pair,) = esabench.compare("lucky", "silent").itertuples()
    assert pair.low < 0 < pair.difference and pair.p > 0.05
    assert list(esabench.leaderboard().loc[0, ["event_f_low", "event_f_high"]]) == [0, 1]
    assert "likely to be too narrow" in few and "too narrow" not in one
    assert pd.read_csv(tables() / "leaderboard_aspects.csv")["event F std"][0] == pytest.approx(0.707, abs=0.01)
    assert esabench.leaderboard(rank_by="detected_events")["detected_events_low"][0] == 0
    assert esabench.leaderboard(rank_by="point_recall")["point_recall_high"][0] == 1


@pytest.mark.slow
def test_one_series_with_events_gives_no_interval(cli):
    write_series("series/event.csv")
    write_series("series/calm.csv", event=100)
    assert "so there is no interval" in cli("benchmark", *COLLECTION, "detectors=[global_std5]", "chance=false").out
    assert esabench.leaderboard(rank_by="vus_pr")[["vus_pr_low", "event_f_low"]].isna().all(axis=None)


def test_first_place_is_tested_against_the_runner_up_however_many_detectors_there_are(monkeypatch):
    monkeypatch.setattr(statistics, "MOST_ENTRIES", 2)
    entries = [Contestant(name, name[0], False, [], []) for name in ("a1", "a2", "a3", "b", "c")]
    assert [each.label for each in statistics.representatives(entries)] == ["a1", "a2", "b", "c"]


@pytest.mark.slow
def test_one_test_sets_seeds_count_too(cli):
    flags = plug_in("lucky", LUCKY, "{_target_: esabench.thresholds.Fixed, level: 0.5}")
    keys = ["benchmark", *flags, *spikes(), "detectors=[lucky,global_std5]", "overrides.global_std5.threshold.level=99"]
    assert "The test leaves out the luck" in cli(*keys, "chance=false", "paths.results=default").out
    two = cli(*keys, "chance=false", "seeds=[1,2]").out
    assert "First place is clear" in two and "leaves out the luck" not in two
    assert pd.read_csv(tables() / "uncertainty.csv")["clear lead"][0] == "yes"
    assert "First place is not clear" in cli(*keys, "chance=false", "seeds=[1,2,3]").out
    sure = pd.read_csv(tables() / "uncertainty.csv").iloc[0]
    assert sure["clear lead"] == "no" and sure["F interval low"] == 0
