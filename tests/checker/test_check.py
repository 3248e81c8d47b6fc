from types import SimpleNamespace

import numpy as np
import pytest

import esabench
from esabench.checker import requirements
from esabench.thresholds import Fixed
from tests.helpers import scoring

ENOUGH_ROWS = requirements._ENOUGH_ROWS


@pytest.fixture(autouse=True)
def small_projection(monkeypatch):
    monkeypatch.setattr(requirements, "_ENOUGH_SECONDS", 0)
    monkeypatch.setattr(requirements, "_ENOUGH_ROWS", 0)


def check(*arguments, **options):
    table = esabench.check(*arguments, **options)
    return table.set_index(table["name"].where(table["name"] != "", table["title"]))


class Plain:
    def fit(self, train):
        self.standardizer = esabench.Standardizer().fit(train, train.targets)

    def score(self, test):
        return np.abs(self.standardizer.transform(test))


class Peeking(Plain):
    def score(self, test):
        return super().score(test) / super().score(test).mean()


class Unseeded(Plain):
    def score(self, test):
        return super().score(test) + np.random.default_rng().random((len(test), 1))


class Writing(Plain):
    def score(self, test):
        test.values[:] -= 1


class Dividing(Plain):
    def fit(self, train):
        super().fit(train)
        self.std = train.block(train.targets).std(1)

    def score(self, test):
        with np.errstate(all="ignore"):
            return super().score(test) / self.std


class Forgetful(Plain):
    def save(self, folder):
        pass

    def load(self, folder):
        self.score = lambda test: np.zeros((len(test), len(test.targets)))


def test_windowed_iforest_looks_8_rows_ahead():
    assert check("windowed_iforest", "detector.model.n_estimators=20")["detail"]["R2"] == "it looks 8 rows ahead"


def test_normalizing_by_the_whole_test_set_is_caught():
    assert check(Plain(), threshold=Fixed(5))["verdict"]["R2"] == "yes"
    assert "whole test set" in check(Peeking(), threshold=Fixed(5))["detail"]["R2"]


@pytest.mark.parametrize(
    ("model", "failure"),
    [
        (Unseeded, "determinism"),
        (Writing, "inputs left unchanged"),
        (Dividing, "constant channels"),
        (Forgetful, "saving and loading"),
    ],
)
def test_a_broken_contract(model, failure):
    verdicts = check(model(), threshold=Fixed(5))["verdict"]
    assert failure in verdicts.index[verdicts == "FAILS"]


@pytest.mark.parametrize(
    ("keys", "verdicts"),
    [
        (["global_std5"], {"R3": "no", "R4": "yes", "R5": "yes", "R6": "partly", "R7": "no", "R8": "no"}),
        (["global_std5", "post.memory=true"], {"R2": "delayed", "R4": "yes", "R7": "yes"}),
        (["knn"], {"R2": "yes", "R3": "yes", "R5": "no"}),
        (["robust_limits"], {"R2": "yes", "R8": "partly"}),
        (["random", "+detector.declares={R4:yes}"], {"R4": "declared", "R7": "unknown"}),
    ],
)
def test_the_requirements_tell_detectors_apart(keys, verdicts):
    found = check(*keys)["verdict"]
    assert dict(found[list(verdicts)]) == verdicts and "FAILS" not in set(found)


class Chunked(Plain):
    def score(self, test):
        np.ones((min(len(test), 24_000), 1000))
        return super().score(test)


def test_a_buffer_of_bounded_size_is_not_projected_to_a_missions_size(monkeypatch):
    monkeypatch.setattr(requirements, "_ENOUGH_ROWS", ENOUGH_ROWS)
    assert check(Chunked(), threshold=Fixed(5))["verdict"]["R9"] == "yes"


def test_a_cost_that_comes_once_is_not_projected_to_a_missions_size(monkeypatch):
    clock = SimpleNamespace(seconds=0.0, has_compiled=False)

    class CompilesOnce(Plain):
        def score(self, test):
            clock.seconds += len(test) * 1e-5
            if len(test) >= 24_000 and not clock.has_compiled:
                clock.seconds, clock.has_compiled = clock.seconds + 60, True
            return super().score(test)

    monkeypatch.setattr(requirements, "time", SimpleNamespace(perf_counter=lambda: clock.seconds))
    assert "roughly 73.6 s" in check(CompilesOnce(), threshold=Fixed(5))["detail"]["R9"]


def test_a_cache_does_not_hide_a_detectors_cost(monkeypatch):
    clock, seen = SimpleNamespace(seconds=0.0), set()

    class Memoized(Plain):
        def score(self, test):
            clock.seconds += 1e-3 if test.values.tobytes() in seen else len(test) ** 2 * 2e-8
            seen.add(test.values.tobytes())
            return super().score(test)

    monkeypatch.setattr(requirements, "time", SimpleNamespace(perf_counter=lambda: clock.seconds))
    assert "roughly 12.6 days" in check(Memoized(), threshold=Fixed(5))["detail"]["R9"]


def test_the_command_fails_with_the_detector(cli):
    result = cli("check", *scoring("short", "np.zeros(3)"), "detector=short")
    assert result.code == 1 and "FAILS" in result.out and "(3,)" in result.out
