"""The loop that the networks share."""

import os
import pickle
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from esabench import EsabenchError, Network
from esabench.detectors.dc_vae import DcVae
from esabench.detectors.nn.steps import Step
from esabench.detectors.nn.training import Training
from esabench.detectors.nn.windows import Fragments, WindowSource
from esabench.detectors.telemanom import Telemanom
from tests.helpers import mini, stored, telemetry, waves

TRAIN = telemetry(waves(1500))
SMALL = {"units": 4, "max_epochs": 4, "max_steps": 3, "batch_size": 4}


@dataclass(kw_only=True)
class Recorder(Network):
    window: int = 10

    def build(self, inputs, targets):
        self.seen = {True: [], False: []}
        return torch.nn.Linear(inputs, targets)

    def loss(self, batch):
        self.seen[self.module.training].append(batch)
        return self.module(batch).square().mean()


def weights(model):
    return torch.cat([tensor.flatten() for tensor in model.module.state_dict().values()])


def test_no_window_touches_a_labelled_row_or_crosses_the_validation_date():
    values, codes = np.column_stack([np.arange(300), np.zeros(300)]), np.zeros((300, 2))
    codes[[50, 51, 58, 250], 0], codes[100:120, 1] = [1, 2, 3, 1], 1  # The second column is no target.
    model = Recorder(max_epochs=1, batch_size=1)
    model.fit(telemetry(values, codes, targets=1, validation_start=200))
    offset, scale = model.standardizer.offset[0], model.standardizer.scale[0]
    assert offset == np.delete(np.arange(200), [50, 51, 58]).mean()
    starts = {
        key: {round(float(w[0, 0]) * scale + offset) for w in torch.cat(seen)} for key, seen in model.seen.items()
    }
    assert starts == {True: {*range(41), *range(59, 191)}, False: {*range(200, 241), *range(251, 291)}}


def test_without_a_date_the_last_fifth_of_the_nominal_rows_validates():
    fragments = Fragments.of(telemetry(np.zeros(150), (np.arange(150) >= 90) & (np.arange(150) < 140)))
    assert fragments.validation.positions().tolist() == [*range(80, 90), *range(140, 150)]


@pytest.mark.parametrize("kind", [Telemanom, DcVae])
def test_a_seed_repeats_and_a_killed_run_resumes_to_the_same_result(kind, monkeypatch, capfd):
    whole, other, killed, resumed = (kind(**SMALL, seed=seed) for seed in (1, 2, 1, 1))
    state = torch.get_rng_state()
    whole.fit(TRAIN), other.fit(TRAIN)
    assert torch.equal(state, torch.get_rng_state())
    killed.checkpoint = resumed.checkpoint = Path("checkpoint.pt")
    calls, call = iter(range(7)), Step.__call__
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(Step, "__call__", lambda step, batch: (next(calls), call(step, batch)))
        killed.fit(TRAIN)
    resumed.fit(TRAIN)
    assert "Resuming after epoch 2" in capfd.readouterr().err and resumed.history == whole.history
    assert torch.equal(weights(resumed), weights(whole)) and not torch.equal(weights(other), weights(whole))

    content = bytearray(resumed.checkpoint.read_bytes())
    content[300] ^= 1
    resumed.checkpoint.write_bytes(content)
    resumed.fit(TRAIN)
    assert "damaged" in capfd.readouterr().err and torch.equal(weights(resumed), weights(whole))


@pytest.mark.parametrize(("keep_best", "kept"), [(True, 4), (False, 5)])
def test_early_stopping_and_the_weights_kept(keep_best, kept):
    class Scripted(Recorder):
        def build(self, inputs, targets):
            self.losses, self.snapshots = iter([9, 5, 3, 2.9, 2.8, 4, 0]), []
            return super().build(inputs, targets)

        def loss(self, batch):
            if self.module.training:
                return super().loss(batch)
            self.snapshots.append(weights(self))
            return torch.tensor(next(self.losses))

    model = Scripted(patience=3, min_delta=0.5, max_steps=1, keep_best=keep_best)
    model.fit(TRAIN)
    assert len(model.history) == 6 and torch.equal(weights(model), model.snapshots[kept])


def test_the_steps_that_warm_a_graph_up_are_taken_back():
    def trained(warm_up):
        model = DcVae(units=4, sample=False)
        model.initialize(TRAIN)
        step, batch = (
            Training(model, WindowSource(TRAIN, model.standardizer, "cpu"), 256).step,
            torch.tensor(waves(256))[None],
        )
        for _ in range(2):
            with step.undone():
                [step(batch) for _ in range(warm_up)]
            step(batch)
        return torch.cat([weights(model), step.total[None]])

    assert torch.equal(trained(3), trained(0))


def test_stored_weights_give_the_same_scores_and_run_no_code():
    model, again = DcVae(**SMALL), DcVae(**SMALL)
    model.fit(TRAIN), model.save(Path()), again.load(Path())
    np.testing.assert_array_equal(again.score(TRAIN), model.score(TRAIN))

    class Calls:
        def __reduce__(self):
            return os.mkdir, ("called",)

    torch.save(Calls(), "network.pt")
    with pytest.raises(pickle.UnpicklingError):
        again.load(Path())
    assert not Path("called").exists()


def test_too_little_nominal_data():
    with pytest.raises(EsabenchError, match=r"takes 260 unlabelled rows.*validation part has 252"):
        Telemanom(max_epochs=1).fit(telemetry(np.zeros(1000), np.isin(np.arange(1000), [548, 801])))
    with pytest.raises(EsabenchError, match="training part has 199"):
        DcVae().fit(telemetry(np.zeros(2000), np.arange(2000) % 200 == 0))


def test_validation_windows_begin_in_the_training_part_only_if_none_fits_otherwise():
    short, long = (Fragments.of(telemetry(waves(1000)), length) for length in (200, 260))
    assert (short.validation.starts[0], long.validation.starts[0], long.training.ends[0]) == (800, 541, 800)


def test_a_loss_that_turns_nan():
    with pytest.raises(EsabenchError, match=r"NaN.*epoch 1.*learning_rate"):
        DcVae(**SMALL, learning_rate=1e9).fit(TRAIN)


def test_variants_train_and_score_once_and_a_result_records_its_mode(cli):
    keys = [*mini(), "max_epochs=2", "max_steps=2", "detector.model.units=4", "detector.model.window=20"]
    results = [
        cli("run", *keys, f"detector={name}", f"detector.model.mode={mode}")
        for name, mode in [
            ("telemanom_esa", "streaming"),
            ("telemanom_esa_pruned", "streaming"),
            ("telemanom_esa", "windowed"),
        ]
    ]
    assert ["at most 2 epochs of 2 steps" in result.err for result in results] == [True, False, False]
    counts = [len(list(Path("data/cache", stage).glob("[!.]*"))) for stage in ("models", "scores", "checkpoints")]
    assert counts == [1, 2, 0]
    assert sorted(run["scoring"]["mode"] for run in stored(file="run.json")) == ["streaming", "streaming", "windowed"]
    assert pd.read_parquet(next(Path("results").rglob("history.parquet")))["epoch"].tolist() == [0, 1, 2]
