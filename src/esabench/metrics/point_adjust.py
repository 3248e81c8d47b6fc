"""Point-wise scores, and their adjusted forms (Kim et al., AAAI 2022)."""

import numpy as np

from esabench.metrics.ratios import Metrics, Values, f_score, ratio, triple
from esabench.metrics.samples import ScoredRows


def count_f1(true_positives: Values, false_positives: Values, true_samples: int) -> Values:
    """Return F1 = 2 TP / (2 TP + FP + FN), where TP + FN is `true_samples`."""
    return ratio(2 * true_positives, true_positives + false_positives + true_samples)


def point_adjust(samples: ScoredRows) -> Metrics:
    """Return precision = TP / (TP + FP), recall = TP / true samples and F1, for K = 100, 0 and 20.

    PA%K counts a true range as wholly flagged if more than K% of it is: K = 100 is point-wise and K = 0 is PA.
    `pa_k_auc` is the area under F1 over K = 0, 10, ..., 100.
    `pa_f1_random` is the PA F1 of the counts expected from as many flags placed at random.
    """
    truth, alarms, length = samples.truth, samples.alarms, samples.length
    lengths, total = truth.lengths, truth.total()
    flagged = alarms.length_before(truth.ends) - alarms.length_before(truth.starts)
    false = alarms.total() - flagged.sum()
    percents = np.arange(0, 101, 10)
    hits = np.where(100 * flagged > percents[:, None] * lengths, lengths, flagged).sum(1)
    precision, recall = ratio(hits, hits + false), hits / total
    rate = alarms.total() / length
    random_hits = lengths @ (1 - (1 - rate) ** lengths)
    random_false = rate * (length - total)
    return {
        **triple("point", precision[-1], recall[-1]),
        **triple("pa", precision[0], recall[0]),
        **triple("pa_k20", precision[2], recall[2]),
        "pa_k_auc": float(np.trapezoid(f_score(precision, recall), percents / 100)),
        "pa_f1_random": float(count_f1(random_hits, random_false, total)),
    }
