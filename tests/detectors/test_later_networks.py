"""The networks of detectors/networks/."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch

import esabench
from esabench.config.composing import Configs
from esabench.data.telemetry import Telemetry
from esabench.detectors.networks.omni_anomaly import PlanarFlow, StochasticRecurrence
from esabench.detectors.networks.timesnet import neighbour_table
from esabench.experiments.benchmark import MODERN, MODERN_NETWORKS
from esabench.pipeline.job import Job
from tests.helpers import telemetry, waves


def with_command(data, rows):
    command = np.zeros(len(data), np.float32)
    command[rows] = 1
    columns = {name: data.column(name) for name in data.columns} | {"command": command}
    codes = dict.fromkeys(columns, np.zeros(len(data), np.uint8))
    return Telemetry(data.grid, columns, data.targets, ["command"], codes)


TRAIN = with_command(telemetry(waves(900)), slice(0, None, 50))


def detector(name, *keys):
    return Job(Configs().resolve("run", [f"detector={name}", *keys])).detector_on("cpu")


@cache
def fitted(name):
    return detector(name, "max_epochs=2", "max_steps=25", "detector.model.batch_size=16").fit(TRAIN)


@pytest.mark.parametrize("name", MODERN_NETWORKS)
def test_it_learns_and_names_the_channel_that_jumps(name):
    values = waves(400, 1)
    values[250:254, 1] += 12
    model, detection = fitted(name).model, fitted(name).detect(with_command(telemetry(values), []))
    assert min(each["validation_loss"] for each in model.history[1:]) < model.history[0]["validation_loss"]
    row, target = np.unravel_index(np.nanargmax(detection.scores), detection.scores.shape)
    assert 250 <= row < 260 and target == 1
    assert detection.scores[row, target] > fitted(name).threshold.alarm_levels()


@pytest.mark.parametrize("name", MODERN_NETWORKS)
def test_a_score_depends_on_its_history_and_telecommands_alone(name):
    model, test = fitted(name).model, with_command(telemetry(waves(400, 1)), [])
    scores, history = model.score(test), model.rows_of_history
    assert np.isnan(scores[:history]).all() and np.isfinite(scores[history:]).all()
    np.testing.assert_allclose(model.score(test[200 - history : 300])[history:], scores[200:300], atol=1e-4)
    moved = np.abs(model.score(with_command(test, [200])) - scores).max(1) > 1e-6
    assert moved[200:].any() and not moved[:200].any()


@pytest.mark.parametrize("name", MODERN_NETWORKS)
def test_stored_weights_give_the_same_scores(name):
    model, again = fitted(name).model, detector(name).model
    model.save(Path()), again.load(Path())
    np.testing.assert_array_equal(again.score(TRAIN[:200]), model.score(TRAIN[:200]))


@pytest.mark.slow
@pytest.mark.parametrize("name", MODERN)
def test_it_passes_the_checker(cli, name):
    assert cli("check", f"detector={name}").code == 0


def test_timesnets_table_is_a_convolution_of_the_folded_window():
    x, kernel = torch.randn(12), torch.randn(3, 3)
    wanted = torch.nn.functional.conv2d(x.view(1, 1, 3, 4), kernel[None, None], padding=1).flatten()
    torch.testing.assert_close(torch.cat([x, torch.zeros(1)])[neighbour_table(12)[4]] @ kernel.flatten(), wanted)


def test_omni_anomalys_latents_follow_their_recurrence_and_its_flow_its_jacobian():
    module, flow, draws = StochasticRecurrence(2, 2, 4, 3, 0), PlanarFlow(3), torch.randn(6, 2, 3)
    torch.nn.init.normal_(module.connection), torch.nn.init.normal_(flow.u)
    z = module.connected(draws)
    torch.testing.assert_close(z[1:], module.connection.sigmoid().flatten() * z[:-1] + draws[1:])
    jacobian = torch.autograd.functional.jacobian(lambda each: flow(each)[0], draws[0, 0])
    torch.testing.assert_close(flow(draws[0, 0])[1][0], jacobian.logdet())


def test_a_shared_level_leaves_out_labelled_rows_and_takes_each_rows_largest_score():
    scores, codes = np.column_stack([np.arange(102.0), np.zeros(102)]), np.zeros((102, 2))
    codes[101, 1] = 1
    threshold = esabench.thresholds.SharedLevel(quantile=1, margin=0.5)
    threshold.fit(telemetry(scores, codes), scores)
    assert threshold.flags(np.array([[125, 126]]), None).tolist() == [[False, True]]
