"""A network's own step, optimizers, schedule and scores, and that all of them survive an interruption."""

import random
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest
import torch

import esabench
from tests.helpers import telemetry, waves
from tests.pretend.cuda import pretend_cuda


@dataclass(kw_only=True, eq=False)
class Own(esabench.Network):
    window: int = 2
    max_epochs: int = 4
    max_steps: int = 3
    on_plateau: bool = False
    stops_after: int | None = None
    records: list = field(default_factory=list)

    def build(self, inputs, targets):
        return torch.nn.Linear(inputs, targets)

    def loss(self, batch):
        return (self.module(batch[:, 0]) - batch[:, 1]).square().mean()

    def build_optimizer(self, parameters):
        return torch.optim.SGD(parameters, 0.08, momentum=0.5)

    def build_lr_scheduler(self, optimizer):
        if self.on_plateau:  # No epoch improves this much, so each but the first halves the rate.
            return torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, factor=0.5, patience=0, threshold=0.99)
        return torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.5)

    def after_each_epoch(self, record):
        self.records.append(record)
        if record["epoch"] == self.stops_after:
            raise KeyboardInterrupt


@pytest.mark.parametrize(("on_plateau", "rates"), [(False, [0.08, 0.04, 0.02, 0.01]), (True, [0.08, 0.08, 0.04, 0.02])])
def test_they_are_used_and_survive_an_interruption(on_plateau, rates):
    train, whole = telemetry(waves(600)), Own(on_plateau=on_plateau)
    whole.fit(train)
    assert [record["learning_rate"] for record in whole.records] == pytest.approx(rates)
    assert [record["loss"] for record in whole.records] == [epoch["loss"] for epoch in whole.history[1:]]

    cut, resumed = Own(on_plateau=on_plateau, stops_after=2), Own(on_plateau=on_plateau)
    for model in (cut, resumed):
        model.use_checkpoint(Path("checkpoint.pt"))
    with pytest.raises(KeyboardInterrupt):
        cut.fit(train)
    resumed.fit(train)
    assert resumed.records == whole.records  # The epoch whose call was cut short is trained again.


@dataclass(kw_only=True, eq=False)
class Plain(esabench.Network):
    window: int = 2
    max_epochs: int = 4
    max_steps: int = 3
    keep_best: bool = False

    def build(self, inputs, targets):
        return torch.nn.Sequential(torch.nn.Dropout(0.1), torch.nn.Linear(inputs, targets))

    def errors(self, batch):
        return self.module(batch[:, 0]) - batch[:, 1]

    def loss(self, batch):
        return self.errors(batch).square().mean() + self.weight() * self.module[1].weight.square().sum()

    def weight(self):
        return 0

    def score_windows(self, batch):
        return self.errors(batch).abs()


class ToldTheEpoch(Plain):
    def weight(self):
        return self.current_epoch


class CountsEpochs(Plain):
    epoch = 0

    def after_each_epoch(self, record):
        self.epoch = record["epoch"]

    def weight(self):
        return self.epoch


class CountsSteps(Plain):
    steps = 0

    def weight(self):
        self.steps += 1
        return self.steps // 12


class AnnealsALayer(Plain):
    def after_each_epoch(self, record):
        self.module[0].p += 0.2


class DrawsOutsideTorch(Plain):
    def fit(self, train):
        np.random.seed(0)
        self.generator, self.seen = np.random.default_rng(0), np.zeros(2)
        super().fit(train)

    def weight(self):
        self.seen = self.seen + self.generator.random(2)
        return float(self.seen.sum() * np.random.random())


class TwoOptimizers(Plain):
    def build_optimizer(self, parameters):
        return [self.adam([each]) for each in parameters]

    def training_step(self, batch):
        self.optimizers[1].param_groups[0]["lr"] *= 1.5
        self.descend(self.errors(batch).abs().mean(), self.optimizers[0])
        return self.descend(self.loss(batch), self.optimizers[1])


class KeepsNestedState(Plain):
    total = None

    def build(self, inputs, targets):
        self.draws = [random.Random(0), np.random.RandomState(0), torch.Generator()]
        self.seen = {"sums": np.zeros(2)}
        return super().build(inputs, targets)

    def weight(self):
        first, second, third = self.draws
        self.seen["sums"] += first.random() + second.rand() + torch.rand(1, generator=third).item()
        self.total = self.seen["sums"] / 2 + (0 if self.total is None else self.total / 2)
        return float(self.total.sum())


class TrainsAnAttribute(Plain):
    def build(self, inputs, targets):
        self.gain, self.shift = torch.nn.Parameter(torch.ones(())), torch.zeros((), requires_grad=True)
        return super().build(inputs, targets)

    def build_optimizer(self, parameters):
        return self.adam([*parameters, self.gain, self.shift])

    def errors(self, batch):
        return super().errors(batch * self.gain) + self.shift


def weights(model):
    return torch.cat([each.detach().cpu().flatten() for each in model.module.parameters()])


@pytest.mark.parametrize(
    "kind",
    [
        ToldTheEpoch,
        CountsEpochs,
        CountsSteps,
        AnnealsALayer,
        DrawsOutsideTorch,
        TwoOptimizers,
        KeepsNestedState,
        TrainsAnAttribute,
    ],
)
def test_a_resumed_run_equals_an_uninterrupted_one(kind, capfd):
    train, plain, whole = telemetry(waves(600)), Plain(), kind()
    plain.fit(train), whole.fit(train)
    for epochs in (1, 3, 4):
        resumed = kind(max_epochs=epochs)
        resumed.use_checkpoint(Path("checkpoint.pt"))
        resumed.fit(train)
    assert "Resuming after epoch 3" in capfd.readouterr().err
    assert torch.equal(weights(resumed), weights(whole)) and not torch.equal(weights(plain), weights(whole))


def test_a_loaded_network_has_what_training_changed_outside_its_weights():
    class Centred(AnnealsALayer):
        scoring_settings, power, centre = ("power",), 1, 0

        def build(self, inputs, targets):
            self.doubled = [2 * self.power]
            return super().build(inputs, targets)

        def fit(self, train):
            super().fit(train)
            self.centre = self.module[1].bias.detach() + 1

        def score_windows(self, batch):
            errors = (self.errors(batch) - self.centre).abs() ** self.doubled[0]
            return errors * self.module[0].p * self.current_epoch

    data, fitted, loaded, rescored = telemetry(waves(600)), Centred(), Centred(), Centred()
    fitted.fit(data)
    fitted.save(Path())
    loaded.load(Path())
    np.testing.assert_array_equal(loaded.score(data), fitted.score(data))
    rescored.power = 3
    rescored.load(Path())
    assert rescored.doubled == [6]


@pytest.mark.parametrize("kind", [ToldTheEpoch, CountsEpochs, CountsSteps])
def test_a_cuda_graph_does_not_freeze_a_loss_that_changes(kind, capfd):
    models = [kind(device="cuda:0", cuda_graph=graph) for graph in (True, False)]
    with pretend_cuda():
        for model in models:
            model.build = lambda inputs, targets: torch.nn.Sequential(torch.nn.Identity(), torch.nn.Linear(3, 3))
            model.fit(telemetry(waves(600)))
        torch.testing.assert_close(*map(weights, models))
    assert "without a CUDA graph" in capfd.readouterr().err


@pytest.mark.parametrize("whole_row", [False, True])
def test_each_row_gets_the_score_of_the_window_that_ends_on_it(whole_row):
    class Steps(Plain):
        windows_at_once = 7

        def score_windows(self, batch):
            steps = batch[:, -1] - batch[:, 0]
            return steps[:, 0] if whole_row else steps

    model, test = Steps(window=4, max_epochs=1), telemetry(waves(50, 1), train=False)
    model.fit(telemetry(waves(600)))
    values = model.standardizer.transform(test)
    wanted = np.vstack([np.full((3, 3), np.nan), values[3:] - values[:-3]])
    np.testing.assert_allclose(model.score(test), wanted[:, 0] if whole_row else wanted, atol=1e-6)
    assert np.isnan(model.score(test[:3])).all()


def test_a_window_longer_than_the_training_rows_is_refused_before_anything_is_built():
    model = Plain(window=10_000_000)
    with pytest.raises(esabench.EsabenchError, match="training has 600 rows in all"):
        model.fit(telemetry(waves(600)))
    assert not hasattr(model, "module")


def test_scores_of_another_shape_are_refused():
    model, data = Plain(max_epochs=1), telemetry(waves(600))
    model.fit(data)
    model.score_windows = lambda batch: batch
    with pytest.raises(esabench.EsabenchError, match=r"score_windows must return \(windows,\) or"):
        model.score(data)


def test_a_network_may_ask_for_labelled_windows():
    class Supervised(Plain):
        learns_from_labels = True

        def loss(self, batch, labels):
            assert torch.equal(labels == 1, batch > 20)
            seen.append(int(labels.sum()))
            return super().loss(batch)

    values, codes, seen = waves(600), np.zeros((600, 3)), []
    values[100:200, 1], codes[100:200, 1], codes[300:310, 2] = 1000, 1, 2
    Supervised().fit(telemetry(values, codes))
    assert sum(seen) > 0
