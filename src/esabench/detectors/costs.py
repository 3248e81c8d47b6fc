"""Rough run times of the built-in models, by which a benchmark starts its cheapest jobs first.

They are not attributes of the classes, because importing those imports torch, which planning a benchmark avoids.
"""

from collections.abc import Mapping
from typing import Any

_COSTS = {"GlobalStd": 1, "Hbos": 1, "Pcc": 1, "IsolationForest": 2, "Knn": 30, "DcVae": 300, "Telemanom": 400}
_NETWORK_COST = 100  # Of those in networks/.
_OTHER_COST, _FULL_SET_FACTOR, _FULL_KNN_FACTOR = 20, 8, 1000


def relative_cost(model: Mapping[str, Any], is_chance: bool, on_full_set: bool) -> float:
    """Return the time that a model's config takes, where GlobalSTD on a few channels takes 1."""
    kind = str(model["_target_"]).rpartition(".")[2]
    cost = 1 if is_chance else _COSTS.get(kind, _NETWORK_COST if ".networks." in model["_target_"] else _OTHER_COST)
    if kind == "IsolationForest" and model.get("window", 1) > 1:
        cost *= 2
    if on_full_set:
        cost *= _FULL_KNN_FACTOR if kind == "Knn" else _FULL_SET_FACTOR
    return cost
