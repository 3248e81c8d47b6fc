"""However telemetry is cut into batches, and across restarts, a monitor gives the alarms of a run on all of it."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import esabench
from esabench.conf_files import CONF, options
from esabench.detectors.global_std import GlobalStd
from esabench.detectors.network import Network
from esabench.detectors.recommended.model import Recommended
from esabench.protocols import carries_state, history_of
from tests.detectors.test_chronos import weights  # noqa: F401
from tests.helpers import EXAMPLES, SHARED, T0, at, command, needs_real_data, plug_in, waves, write_tables

slow = pytest.mark.slow
START = 1200
SMALL = ["max_epochs=1", "max_steps=2"]
# A quarter of the training rows lie above this level, so a score that is only a little off changes the alarms.
TOUCHY = ["threshold=contamination", "threshold.share=0.25"]
EVERY_STEP = ["post.merge_gap=4s", "post.min_length=3s", "post.hold=5s", "post.lead=2s"]
MEMORY = ["post.memory=true", "post.memory_delay=6s"]


def plant(test_rows=600):
    """Write a mission of irregular samples. Return its keys, and its table from the first test row on."""
    rows, rng = START + test_rows, np.random.default_rng(0)
    times = np.unique(np.concatenate([np.arange(rows), rng.uniform(0, rows - 0.5, rows // 2).round(3)]))
    table = pd.DataFrame(waves(len(times)), T0 + pd.to_timedelta(times, unit="s"), ["a", "b", "c"]).astype(float)
    table["count"] = rng.integers(9, 13, len(times)).cumsum() % 2**14
    table["mode"] = np.array(["RUN", "IDLE", "SAFE"])[(times // 500).astype(int) % 3]
    rare = [300, 400, *range(START + 150, rows, 1000)]
    table["fire"] = np.isin(times, [time - 2 for time in rare]).astype(int)
    for time in rare:
        table.loc[at(time) : at(time + 20), "a"] += 9
    for time in [500, 600, *range(START + 60, rows, 370)]:
        table.loc[(times >= time) & (times < time + rng.integers(3, 30)), ["a", "b"]] -= 40
    table.loc[rng.random(len(times)) < 0.2, "b"] = np.nan
    table.loc[rng.random(len(times)) < 0.6, "count"] = np.nan
    table.loc[(times > START + 300) & (times < START + 340), "c"] = np.nan
    table = table[(times < START + 500) | (times > START + 520)].rename_axis("timestamp")

    labels = [(f"e{time}", "a", time, time + 21) for time in rare[:2]] + [
        (f"x{time}", name, time, time + 30) for time in (500, 600, START + 60) for name in "ab"
    ]
    kinds = {"e300": "Rare Event", "e400": "Rare Event", **{f"x{time}": "Anomaly" for time in (500, 600, START + 60)}}
    write_tables("plant", labels, ["a", "b", "c", "count", "mode"], kinds)
    Path("plant/telecommands.csv").write_text("Telecommand,Priority\nfire,3\n")
    table.to_parquet("plant/telemetry.parquet")
    keys = ["mission.path=plant", "mission.period=1s", f"mission.test_start={at(START)}", "mission.monotonic=[count]"]
    keys = ["mission=custom", *keys, f"mission.validation_start={at(850)}"]
    return [*keys, "keep_model=true", "device=cpu"], table[table.index >= at(START)]


def listed(alarms):
    """Return a table of alarms as sorted tuples, with None for a missing channel or end."""
    cells = alarms[["channel", "start", "end"]].astype(object)
    return sorted(map(tuple, cells.where(cells.notna(), None).to_numpy()), key=str)


def batches(table, seed, count):
    """Cut a table at random, and into single rows at its start and in two other places."""
    rng = np.random.default_rng(seed)
    singles = np.append(0, rng.integers(len(table), size=2))[:, None] + np.arange(1, 4)
    cuts = np.unique(np.append(singles, rng.integers(1, len(table), count)).clip(1, len(table) - 1))
    return [table.iloc[first:stop] for first, stop in zip([0, *cuts], [*cuts, len(table)])]


def monitors_alike(run, table, seed=0, cuts=12, waits=None):
    """Check a monitor's reports against the run's alarms after each batch. It may be `waits` rows behind."""
    expected, rng = listed(run.table("alarms")), np.random.default_rng(seed)
    reshaping = 10 * pd.Timedelta(seconds=run.record["look_ahead"]["period_seconds"])
    monitor, reported = run.monitor(), {}
    *parts, last = batches(table, seed, cuts)
    for number, part in enumerate(parts):
        for channel, start, end in listed(monitor.update(part)):
            assert reported.get((channel, start), "new") in ("new", None if end else "new")
            reported[channel, start] = end
        assert listed(monitor.alarms()) == sorted(((*key, end) for key, end in reported.items()), key=str)
        assert set(reported) <= {alarm[:2] for alarm in expected}
        assert {(*key, end) for key, end in reported.items() if end} <= set(expected)
        if monitor.judged_until:
            due = monitor.judged_until - reshaping
            assert all((channel, start) in reported for channel, start, _ in expected if start < due)
            assert all(reported[channel, start] for channel, start, end in expected if end < due - reshaping)
        if number == len(parts) // 2 or rng.random() < 0.1:
            monitor.save("state")
            monitor = run.monitor("state")
            assert monitor.update(part).empty
    has_closed_several = sum(end is not None for end in reported.values()) >= 2
    assert has_closed_several or (reported and run.config["detector"]["name"] == "always_on")
    assert monitor.waiting_rows <= (run.record["look_ahead"]["rows"] if waits is None else waits)
    assert listed(monitor.finish(last)) == expected
    return True


def test_a_telecommand_counts_even_if_it_comes_before_the_first_sample():
    source = """
        class Model:
            def fit(self, train): pass
            def score(self, test): return 1.0 * test.column("fire")
    """
    keys, table = plant()
    flags = plug_in("commanded", source, "{_target_: esabench.thresholds.Fixed, level: 0.5}")
    run = esabench.run("commanded", *keys, "post.hold=5s", config_dir=flags[1])
    later = table[at(START + 148) :].shift(454, freq="s")  # It begins with a command, just after the run's rows.
    later.loc[later.index[0], table.columns.drop("fire")] = np.nan
    monitor = run.monitor()
    assert monitor.update(later[:1]).empty
    assert listed(monitor.finish(later[1:])) == listed(run.monitor().finish(later)) != []


QUICK = ["global_std3", "sliding_distance"]
OWN_KEYS = {
    "hbos": ["threshold.share=0.6"],
    "sliding_distance": ["detector.model.window=20", "detector.model.history=60"],
    "timeeval": [f"detector.model.command=[{sys.executable},{EXAMPLES / 'timeeval_limits.py'}]"],
    "series_model": ["detector.model.estimator._target_=pyod.models.hbos.HBOS"],
    "chronos": ["detector.model.name=weights", "detector.model.context=32", "detector.model.horizon=8"],
}


@pytest.mark.parametrize(
    "name", [name if name in QUICK else pytest.param(name, marks=slow) for name in sorted(options("detector", [CONF]))]
)
@pytest.mark.usefixtures("weights")
def test_every_built_in_model(name):
    keys, table = plant()
    run = esabench.run(name, *keys, *SMALL, *(TOUCHY if name != "ensemble" else []), *OWN_KEYS.get(name, []))
    run = esabench.open_run(
        run.folder, "device=cpu", trust=name in ("timeeval", "series_model", "boosted_trees", "chronos")
    )
    assert monitors_alike(run, table, cuts=4 if name in QUICK else 12)


@slow
@pytest.mark.parametrize("threshold", sorted(options("threshold", [CONF])))
def test_every_built_in_threshold(threshold):
    keys, table = plant(3600 if threshold == "dynamic" else 600)
    own = ["threshold.per=1min"] if threshold == "calibrated" else []
    run = esabench.run("robust_limits", *keys, f"threshold={threshold}", *own, "+detector.model.off_grid=true")
    assert monitors_alike(run, table, waits=71 if threshold == "dynamic" else 0)


@pytest.mark.parametrize(
    ("keys", "waits"),
    [
        (["robust_limits", "+detector.model.off_grid=true", *TOUCHY, *EVERY_STEP, *MEMORY], 6),
        pytest.param(["pcc", *TOUCHY, *MEMORY, *EVERY_STEP], 6, marks=slow),
        pytest.param(["recommended"], 0, marks=slow),
        pytest.param(["global_std3", *TOUCHY, "mission.causal=false"], 0, marks=slow),
        pytest.param(["ensemble", "detector.model.members=[recommended,windowed_iforest]", *EVERY_STEP], 8, marks=slow),
    ],
)
def test_post_processing_ensembles_and_the_papers_counters(keys, waits):
    mission, table = plant()
    assert monitors_alike(esabench.run(keys[0], *mission, *keys[1:]), table, cuts=25, waits=waits)


@slow
@pytest.mark.parametrize("step", [*([step] for step in EVERY_STEP), MEMORY], ids=str)
def test_every_post_processing_step(step):
    keys, table = plant()
    without, run = (esabench.run("input_norm", *keys, *TOUCHY, *more) for more in ([], step))
    assert {key.partition("=")[0] for key in EVERY_STEP + MEMORY} == {f"post.{key}" for key in run.config["post"]}
    assert listed(run.table("alarms")) != listed(without.table("alarms"))
    assert monitors_alike(run, table, cuts=25, waits=6 if step is MEMORY else 0)


@slow
@pytest.mark.parametrize(
    "keys",
    [
        [
            "telemanom_esa",
            "detector.model.units=4",
            "detector.model.window=3",
            "detector.model.mode=streaming",
            *TOUCHY,
        ],
        ["telemanom_esa", "detector.model.units=4", "detector.model.window=20"],
        ["dc_vae_esa_std3", "detector.model.units=4", *TOUCHY],
        ["sliding_distance", *TOUCHY],
        ["recommended"],
    ],
)
def test_what_counts_from_the_first_row_on_a_long_series(keys):
    mission, table = plant(9000)
    assert monitors_alike(esabench.run(keys[0], *mission, *SMALL, *keys[1:]), table, seed=1)


@slow
def test_a_table_with_a_row_for_each_sample_may_be_cut_within_an_instant():
    keys, table = plant(200)
    cells = table.astype(object).assign(fire=table["fire"].where(table["fire"] > 0)).stack().dropna().astype(str)
    long = cells.rename_axis(["timestamp", "channel"]).rename("value").reset_index()
    assert monitors_alike(esabench.run("global_std3", *keys, *TOUCHY), long, cuts=40)


@slow
@needs_real_data
@pytest.mark.parametrize("name", ["recommended", "sliding_distance", "windowed_iforest", "telemanom_esa", "ensemble"])
def test_real_telemetry(name):
    keys = [f"mission.path={SHARED / 'real/smap-msl/E-1'}", "mission.period=60s", "mission.test_start=2018-01-01"]
    small = ["detector.model.units=4", "detector.model.window=20", *SMALL] if name == "telemanom_esa" else []
    small += TOUCHY if name in ("sliding_distance", "windowed_iforest", "telemanom_esa") else []
    small += (
        ["detector.model.members=[recommended,global_std3]", "detector.model.votes=1"] if name == "ensemble" else []
    )
    run = esabench.run(name, "mission=custom", *keys, *small, "keep_model=true", "device=cpu")
    assert monitors_alike(run, run.telemetry().to_frame(), cuts=30)


PLUG_IN = """
    from numpy.lib.stride_tricks import sliding_window_view
    LENGTHS = []
    class Model:
        {declaration}
        def fit(self, train): self.calls = 0
        def score(self, test):
            LENGTHS.append(len(test))
            a = np.append(test.column("a"), [0, 0])
            return np.append(np.zeros(7), sliding_window_view(a, 10).mean(axis=1))
"""


@pytest.mark.parametrize("declaration", [pytest.param("", marks=slow), "rows_of_history = 7"])
def test_a_plug_in_that_reads_ahead_and_fails_on_few_rows_gets_only_the_history_that_it_asks_for(declaration):
    keys, table = plant(300)
    plug_in("centred", PLUG_IN.format(declaration=declaration))
    run = esabench.run("centred", *keys, config_dir="plugs")
    assert monitors_alike(run, table, cuts=4, waits=2)
    monitor = run.monitor()
    monitor.update(table.loc[: pd.Timestamp(at(START + 200))])
    monitor.update(table.loc[pd.Timestamp(at(START + 200.0001)) : pd.Timestamp(at(START + 210))])
    assert sys.modules["centred"].LENGTHS[-1] == (7 + 10 + 2 if declaration else 211)


STATEFUL = """
    class Model:
        def fit(self, train): pass
        def score(self, test): return self.score_next(test, {})[0]
        def score_next(self, rows, state):
            a = np.append(state.get("last", 0.0), rows.column("a"))
            state["last"] = float(a[-1])
            return np.abs(np.diff(a)), {}
    class Threshold:
        uses_training_scores = False
        def fit(self, train, scores): pass
        def flags(self, scores, test): return self.flags_next(scores, test, {})
        def flags_next(self, scores, rows, state):
            every = np.append(state.get("held", []), scores)
            stop = len(every) - (rows.grid.goes_on or len(rows) == 7)
            state["held"] = every[stop:]
            return every[:stop] > 9
"""


def test_a_plug_in_may_carry_a_state_and_must_flag_every_row_in_the_end(pump):
    plug_in("stateful", STATEFUL, "{_target_: stateful.Threshold}")
    keys = ["mission.path=pump.csv", f"mission.test_start={at(100)}", "keep_model=true"]
    run, table = esabench.run("stateful", *keys, config_dir="plugs"), pump[1]
    monitor = run.monitor()
    assert monitor.update(table[290:300]).empty and monitor.update(table[300:301]).empty and monitor.waiting_rows == 1
    monitor.save("state")
    jumps = [(None, *alarm(start, start + 1)[1:]) for start in (300, 310)]
    assert listed(run.monitor("state").finish(table[301:311])) == jumps
    with pytest.raises(esabench.EsabenchError, match=r"flags_next returned flags of shape \(6,\), where 7 rows"):
        run.apply(table[300:307])


def test_a_subclass_that_scores_in_its_own_way_inherits_no_promise():
    class Smoothed(GlobalStd):
        def score(self, test): ...

    class Recurrent(Network):
        def predict(self, series, data): ...

    class Changed(Recommended):
        def score(self, test): ...

    class Plain(Network): ...

    assert history_of(Smoothed()) == history_of(Recurrent()) == (None, 0) and not carries_state(Changed())
    assert history_of(GlobalStd()) == (0, 0) and history_of(Plain(window=9)) == (8, 0)


@pytest.fixture
def pump():
    """A run whose test rows end at 199 s, and its table, which goes on to 399 s with alarms at 195 s and at 300 s."""
    table = pd.DataFrame({"a": np.sin(np.arange(400))}, T0 + pd.to_timedelta(np.arange(400), unit="s"))
    table.iloc[195:205] = table.iloc[300:310] = 50
    table = table.rename_axis("timestamp")
    table[:200].assign(anomaly=table["a"][:200] == 50).to_csv("pump.csv")
    return esabench.run(
        "global_std5", "mission.path=pump.csv", f"mission.test_start={at(100)}", "keep_model=true"
    ), table


def alarm(start, end=None):
    return "a", pd.Timestamp(at(start)), end and pd.Timestamp(at(end))


def test_an_alarm_opens_and_closes_once_and_late_samples_change_nothing(pump, capfd):
    run, table = pump
    monitor = run.monitor()
    assert monitor.update(table[:0]).empty and monitor.update(table[250:300]).empty
    assert listed(monitor.update(table[300:301])) == listed(monitor.alarms()) == [alarm(300)]
    assert monitor.update(table[301:310]).empty and "left out" not in capfd.readouterr().err
    assert monitor.update(table[260:305] * 100).empty and "45 samples are repeated or late" in capfd.readouterr().err
    assert monitor.update(table[250:295]).empty
    assert f"from {at(250)} to {at(294)}, and the monitor had reached {at(309)}" in capfd.readouterr().err
    assert listed(monitor.update(table[305:311])) == listed(monitor.alarms()) == [alarm(300, 310)]
    assert monitor.judged_until == pd.Timestamp(at(310))
    with pytest.raises(esabench.EsabenchError, match="correct its time"):
        monitor.update(table[311:312].set_axis(pd.DatetimeIndex(["2090-01-01"])))
    with pytest.raises(esabench.EsabenchError, match="no samples of a"):
        monitor.update(table[311:320].rename(columns={"a": "b"}))
    assert listed(monitor.update(table[311:312] + 50)) == [alarm(311)]


def test_a_leap_into_the_future_is_refused_but_a_long_gap_is_not(pump):
    now = pd.Timestamp.now("UTC").floor("s")
    monitor, rows = pump[0].monitor(), pump[1][300:303]

    def dated(*hours):
        return rows[: len(hours)].set_axis(now + pd.to_timedelta(hours, unit="h"))

    monitor.update(dated(-40))
    with pytest.raises(esabench.EsabenchError, match="correct its time"):
        monitor.update(dated(-39, 31 * 24, -38))
    monitor.update(dated(-39, -1))
    assert monitor.judged_until == now.tz_convert(None) - pd.Timedelta("1h")


def test_awkward_frames_are_read_or_refused_in_one_line(pump):
    run, table = pump
    monitor = run.monitor()
    for frame, said in [
        (table[250:260].reset_index(drop=True), "^The DataFrame has no column of times"),
        (table[250:252].assign(a=["ERR", 1.0]), "^The DataFrame, row 1: a 'ERR' is text"),
        (pd.concat([table[250:260]] * 2, axis=1), "several columns named a"),
        (table[250:260].assign(a=np.nan), "no samples of a"),
    ]:
        with pytest.raises(esabench.EsabenchError, match=said):
            monitor.finish(frame)
    in_tokyo = table[290:305].tz_localize("UTC").tz_convert("Asia/Tokyo")
    assert listed(monitor.update(in_tokyo[::-1].assign(timestamp=in_tokyo.index[::-1]))) == [alarm(300)]
    with pytest.raises(esabench.EsabenchError, match="give the last batch to finish"):
        monitor.finish(table[:0])


def test_a_file_that_begins_just_before_the_first_test_row_starts_as_the_run_did(capfd):
    times = pd.date_range("2024-01-01 00:00:20", periods=900, freq="min")  # Each lies 40 s before its row.
    table = pd.DataFrame({"timestamp": times, "volt": np.random.default_rng(0).normal(size=900)})
    table.loc[700, "volt"] = 1000
    table.assign(anomaly=1 * (table.index == 700)).to_csv("late.csv", index=False)
    run = esabench.run("recommended", "mission.path=late.csv", "mission.test_start=2024-01-01T10:00", "keep_model=true")
    capfd.readouterr()
    alarms = run.monitor().finish(table[600:])
    assert alarms["start"].tolist() == [times[700]] and "afresh" not in capfd.readouterr().err


def test_a_detector_with_a_long_memory_says_when_it_starts_afresh(pump, capfd):
    keys = ["mission.path=pump.csv", f"mission.test_start={at(100)}", "keep_model=true"]
    run, table = esabench.run("recommended", *keys), pump[1]
    run.apply(table[200:]), pump[0].apply(table[250:])
    assert "afresh" not in capfd.readouterr().err
    run.apply(table[250:])
    assert f"recommended starts afresh at {at(250)}" in capfd.readouterr().err


@slow
def test_a_refitted_run_is_monitored_by_its_last_fit(capfd):
    keys, table = plant()
    keys += [*TOUCHY, "post.hold=2s", "refit_every=200s", "refit_on=900s"]
    run, cut = esabench.run("pcc", *keys), pd.Timestamp(at(START + 430))
    found, expected = (alarms[alarms["start"] > cut] for alarms in (run.apply(table.loc[cut:]), run.table("alarms")))
    assert listed(found) == listed(expected) != []
    assert "kept its last fit" in capfd.readouterr().err


@slow
def test_two_jobs_on_one_state_take_turns(pump):
    run, table = pump
    table[250:].to_csv("pass.csv")
    with ThreadPoolExecutor() as pool:
        jobs = list(pool.map(lambda _: command("apply", f"run={run.folder}", "data=pass.csv", "state=state"), "abc"))
    assert [job.code for job in jobs] == [0, 0, 0] and sum("closed on a" in job.out for job in jobs) == 1
    assert listed(run.monitor("state").alarms()) == [alarm(300, 310)]


@slow
def test_a_job_that_is_killed_while_it_saves_does_its_file_again(pump, cli):
    run, table = pump
    table[250:305].to_csv("first.csv")
    table[305:].to_csv("second.csv")
    keys = ["apply", f"run={run.folder}", "state=state"]
    cli(*keys, "data=first.csv")
    dying = (
        "import os, sys, numpy; from esabench.cli import main\n"
        "numpy.savez = lambda file, **_: (file.write(b'half'), file.flush(), os.kill(os.getpid(), 9))\n"
        "main(sys.argv[1:])"
    )
    assert subprocess.run([sys.executable, "-c", dying, *keys, "data=second.csv"]).returncode == -9
    assert listed(run.monitor("state").alarms()) == [alarm(300)]
    assert "closed on a" in cli(*keys, "data=second.csv").out


def test_telemetry_that_follows_on_from_the_run_continues_from_its_rows(pump, capfd):
    run, table = pump
    assert listed(run.apply(table[200:])) == listed(run.apply(table[198:])) == [alarm(195, 205), alarm(300, 310)]
    shutil.rmtree("data")
    assert listed(run.apply(table[200:250])) == [alarm(195, 205)]
    Path("pump.csv").unlink()
    assert listed(run.apply(table[200:250])) == [alarm(200, 205)]
    assert "is judged without them" in capfd.readouterr().err


@slow
@pytest.mark.parametrize("name", ["sliding_distance", "recommended", "dc_vae_esa_std3", "windowed_iforest"])
def test_a_file_from_the_middle_of_the_test_rows_gets_the_runs_alarms(name):
    keys, table = plant()
    run, cut = esabench.run(name, *keys, *SMALL, *OWN_KEYS.get(name, []), *TOUCHY), pd.Timestamp(at(START + 420))
    expected = run.table("alarms")
    assert listed(run.apply(table.loc[cut:])) == listed(expected[expected["end"] > cut]) != []


def test_too_few_rows_for_a_window_are_named_and_no_error(pump, capfd):
    keys = ["mission.path=pump.csv", f"mission.test_start={at(100)}", "keep_model=true"]
    assert esabench.run("windowed_iforest", *keys).apply(pump[1][300:310]).empty
    assert "could not judge 10 of 10 rows" in capfd.readouterr().err


def test_the_command_goes_on_from_its_state(pump, cli):
    run, table = pump
    table[250:305].to_csv("first.csv")
    table[305:].to_csv("second.csv")
    keys = ["apply", f"run={run.folder}", "state=state"]
    assert f"opened on a: {alarm(300)[1]}" in cli(*keys, "data=first.csv").out
    assert Path("alarms.csv").read_text() == "channel,start,end\na,2020-01-01 00:05:00,\n"
    assert "closed on a" in cli(*keys, "data=second.csv").out
    saved, again = Path("state/monitor.npz").read_bytes(), cli(*keys, "data=second.csv")
    assert again.code == 0 and "closed" not in again.out and Path("state/monitor.npz").read_bytes() == saved
    assert Path("alarms.csv").read_text().endswith("a,2020-01-01 00:05:00,2020-01-01 00:05:10\n")
    assert cli(*keys[:2], "data=first.csv", "state=second.csv").refused("is a file")
    assert cli(*keys[:2], "data=first.csv", f"state={run.folder}/state").refused("lies in run=")


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"format": 2}, "upgrade esabench"),
        ({"run": "other"}, "another run"),
        ({"state": ["name", ["subprocess", "Popen"]]}, "could run any code"),
        (None, "is damaged"),
    ],
)
def test_a_state_that_does_not_fit_is_refused_and_kept(pump, cli, change, said):
    run, file = pump[0], Path("state/monitor.npz")
    run.monitor().save("state")
    arrays = dict(np.load(file))
    description = json.dumps(json.loads(arrays["description"].tobytes()) | (change or {})).encode()
    np.savez(file, **arrays | {"description": np.frombuffer(description, np.uint8)})
    content = file.read_bytes()[: None if change else -40]
    file.write_bytes(content)
    assert cli("apply", f"run={run.folder}", "data=pump.csv", "state=state", "trust=true").refused(said)
    assert file.read_bytes() == content and not Path("alarms.csv").exists()


def test_a_failure_within_a_batch_or_a_save_leaves_the_saved_state(pump, monkeypatch):
    run, table = pump
    monitor = run.monitor()
    monitor.update(table[250:305])
    monitor.save("state")
    monitor.update(table[305:320])
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("os.fsync", lambda file: 1 / 0)
        monitor.save("state")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(GlobalStd, "score", lambda *_: 1 / 0)
        monitor.update(table[320:330])
    with pytest.raises(esabench.EsabenchError, match="last saved state"):
        monitor.save("state")
    assert listed(run.monitor("state").alarms()) == [alarm(300)] and len(list(Path("state").iterdir())) == 1


def test_a_detector_that_reads_all_later_rows_is_applied_but_not_monitored(pump):
    plug_in(
        "whole",
        "class Model:\n  def fit(self, t): pass\n  def score(self, t): return t.column('a') - t.column('a').mean()",
    )
    keys = ["mission.path=pump.csv", f"mission.test_start={at(100)}", "keep_model=true"]
    run = esabench.run("whole", *keys, config_dir="plugs")
    assert listed(run.apply(pump[1][250:])) == [(None, *alarm(300, 310)[1:])]
    with pytest.raises(esabench.EsabenchError, match="reads all later rows"):
        run.monitor().update(pump[1][250:])
