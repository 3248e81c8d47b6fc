"""The supervised baseline: gradient boosting (Friedman, 2001) on statistics of each target's latest rows."""

import numpy as np
from scipy.special import expit, logit
from sklearn.ensemble import HistGradientBoostingClassifier

from esabench.console import progress
from esabench.data.mission.catalog import ANOMALY, CODES, RARE_EVENT
from esabench.data.standardize import Standardizer
from esabench.data.telemetry import Telemetry
from esabench.detectors.chunks import slices
from esabench.errors import require
from esabench.intervals import Intervals

_VALUES_IN_A_CHUNK = 1 << 16


class BoostedTrees:
    """A target's score is the probability that it is in an event, learned from the training labels.

    One classifier serves all targets, so a channel without a labelled event profits from those of the others.

    Parameters
    ----------
    window
        The longest span of rows that the features describe: a power of two. They also describe each quarter of it, each
        sixteenth, and so on.
    trees, leaves, learning_rate
        The number of trees, the most leaves in each, and the weight of each.
    rare_events
        Whether rare events count as events to find. Otherwise they count as nominal.
    max_examples
        About how many pairs of a row and a target it learns from. Up to half go to the events, in equal parts.
    seed
        It draws those examples.

    Examples
    --------
    >>> esabench.run("boosted_trees", "mission=demo", "detector.model.trees=50")
    """

    learns_from_labels = True
    rows_read_ahead = 0

    def __init__(
        self,
        window: int = 128,
        trees: int = 60,
        leaves: int = 15,
        learning_rate: float = 0.15,
        rare_events: bool = True,
        max_examples: int = 400_000,
        seed: int = 0,
    ) -> None:
        require(
            window >= 2 and window & (window - 1) == 0,
            f"detector.model.window must be a power of two from 2, such as 64 or 256, not {window}.",
        )
        require(
            trees >= 1 and leaves >= 2 and learning_rate > 0 and max_examples >= 100,
            "The boosted trees need trees from 1, leaves from 2, a learning_rate above 0 and max_examples from 100.",
        )
        self.window, self.trees, self.leaves, self.learning_rate = window, trees, leaves, learning_rate
        self.rare_events, self.max_examples, self.seed = rare_events, max_examples, seed

    @property
    def rows_of_history(self) -> int:
        """How many earlier rows a row's score depends on."""
        return self.window - 1

    def fit(self, train: Telemetry) -> None:
        self._standardizer = Standardizer(binary=False).fit(train, train.targets)
        rows, targets, is_event, events_share = self._examples(train)
        features = []
        for chunk in self._chunks(train):
            own = slice(*np.searchsorted(rows, [chunk.start, chunk.stop]))
            features.append(self._features(train, chunk)[:, targets[own], rows[own] - chunk.start].T)
        self._classifier = HistGradientBoostingClassifier(
            max_iter=self.trees,
            max_leaf_nodes=self.leaves,
            learning_rate=self.learning_rate,
            l2_regularization=1.0,
            early_stopping=False,
            random_state=self.seed,
        ).fit(np.concatenate(features), is_event)
        # Events are commoner among the examples than in the data. This takes the log-odds back to the data's.
        self._correction = float(logit(events_share) - logit(is_event.mean()))

    def score(self, test: Telemetry) -> np.ndarray:
        scores = np.full((len(test), len(test.targets)), np.nan, np.float32, order="F")
        with progress("Scoring", len(test)) as task:
            for chunk in self._chunks(test):
                features = self._features(test, chunk)
                log_odds = self._classifier.decision_function(features.reshape(len(features), -1).T)
                scores[chunk] = expit(log_odds + self._correction).reshape(len(test.targets), -1).T
                task.advance(chunk.stop - chunk.start)
        return scores

    def _examples(self, train: Telemetry) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        """Return the examples' rows (ascending), targets and classes, and the events' share of the data."""
        rng, first = np.random.default_rng(self.seed), self.rows_of_history
        events, nominal, nominal_count = [], [], 0
        for target, name in enumerate(train.targets):
            codes = train.codes(name)[first:]
            is_event = (codes == CODES[ANOMALY]) | ((codes == CODES[RARE_EVENT]) & self.rare_events)
            ranges = Intervals.from_flags(is_event)
            events += [(target, start, length) for start, length in zip(ranges.starts, ranges.lengths)]
            rows = np.flatnonzero((codes <= CODES[RARE_EVENT]) & ~is_event)  # Gaps and invalid rows are left out.
            nominal_count += len(rows)
            most = self.max_examples // 2 // len(train.targets) + 1
            nominal.append((target, False, rng.choice(rows, min(most, len(rows)), replace=False)))
        require(
            events and nominal_count,
            f"The boosted trees learn from labels, and no training row after the first {first} is "
            f"{'nominal' if events else 'labelled as an anomaly'}; train on more rows, or choose another detector.",
        )
        most = self.max_examples // 2 // len(events) + 1
        drawn = nominal + [
            (target, True, start + rng.choice(length, min(most, length), replace=False))
            for target, start, length in events
        ]
        targets, classes, parts = zip(*drawn)
        rows, sizes = np.concatenate(parts) + first, [len(part) for part in parts]
        order, events_count = np.argsort(rows, kind="stable"), sum(length for _, _, length in events)
        share = events_count / (events_count + nominal_count)
        return rows[order], np.repeat(targets, sizes)[order], np.repeat(classes, sizes)[order], share

    def _chunks(self, data: Telemetry) -> list[slice]:
        """Return the rows that have a whole window, in pieces."""
        first, size = self.rows_of_history, max(_VALUES_IN_A_CHUNK // len(data.targets), 8 * self.window)
        return [slice(rows.start + first, rows.stop + first) for rows in slices(len(data) - first, size)]

    def _features(self, data: Telemetry, rows: slice) -> np.ndarray:
        """Return features x targets x rows.

        A span's statistics are merged from those of its halves, so they are exactly the same wherever the data begins.
        """
        count = rows.stop - rows.start
        values = self._standardizer.transform(data, slice(rows.start - self.rows_of_history, rows.stop)).T
        mean = low = high = values.clip(-1e6, 1e6).astype(np.float32, order="C")
        variance, span, spans = np.zeros_like(mean), 1, []
        while span < self.window:
            earlier, later = np.s_[:, :-span], np.s_[:, span:]
            variance = (variance[earlier] + variance[later]) / 2 + ((mean[earlier] - mean[later]) / 2) ** 2
            mean = (mean[earlier] + mean[later]) / 2
            low, high = np.minimum(low[earlier], low[later]), np.maximum(high[earlier], high[later])
            span *= 2
            spans.append([each[:, -count:] for each in (mean, variance, low, high)])
        value, (level, spread, _, _) = values[:, -count:].astype(np.float32), spans[-1]
        spread = np.sqrt(spread) + np.float32(0.01)
        features = [value, np.abs(value), np.arange(len(value), dtype=np.float32)[:, None]]
        for mean, variance, low, high in spans[::-2]:
            # Sizes without a sign let an event in one direction teach the other.
            departure = np.maximum(high - level, level - low) / spread
            features += [mean, np.abs(value - mean), np.sqrt(variance), np.maximum(high, -low), departure]
            features.append(np.asarray(sum(departure)) / len(value))  # Events tend to move several targets at once.
        return np.stack(np.broadcast_arrays(*features))
