"""A network's own optimizer and schedule, and the call after each epoch."""

from dataclasses import dataclass, field
from pathlib import Path

import pytest
import torch

import esabench
from tests.helpers import telemetry, waves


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
    assert cut.records + resumed.records == whole.records
