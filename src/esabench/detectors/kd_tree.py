"""An exact nearest-neighbour search for a few channels: a k-d tree with wide leaves.

A leaf holds its rows channel by channel, so that the processor measures eight of them with one instruction. That
makes the search faster than scipy's tree, the more so the more channels there are.
"""

import math

import numpy as np
from numba import njit

from esabench.data.standardize import Standardizer
from esabench.detectors.chunks import slices
from esabench.threads import thread_map

_LEAF = 128
_QUERIES_FOR_A_THREAD = 2048
_MARGIN = 1.0001  # Far more than float32's rounding can add to a squared distance.


class TreeSearch:
    """The tree is a complete heap: node i has the children 2i and 2i + 1, and the last half of the nodes are leaves.

    Distances are between standardized rows. They are taken as differences of raw values over the channels' scales,
    which float32 gets right to a few units in the last place. It rules rows out, and float64 measures the rest.
    """

    batch = 1 << 16
    device = "cpu"

    def __init__(self, rows: np.ndarray, standardizer: Standardizer) -> None:
        self._weights = 1 / standardizer.scale
        leaves = 1 << max(math.ceil(math.log2(len(rows) / _LEAF)), 0)
        self._starts = np.arange(leaves + 1) * len(rows) // leaves
        self._values, self._positions, self._boxes = _build(rows, self._weights, self._starts)

    def nearest(self, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the distances (float64, ascending) and the positions of each query's `count` nearest rows."""
        squares = np.full((len(queries), count), np.inf)
        places = np.zeros((len(queries), count), np.int64)

        def search(part: slice) -> None:
            _search(queries[part], self._values, self._boxes, self._starts, self._weights, squares[part], places[part])

        list(thread_map(search, slices(len(queries), _QUERIES_FOR_A_THREAD)))
        return np.sqrt(squares), self._positions[places]


@njit(cache=True, nogil=True)
def _build(rows: np.ndarray, weights: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the values (leaves x channels x rows), the rows' positions in that order, and each node's box."""
    leaves, channels = len(starts) - 1, rows.shape[1]
    ordered, positions = rows.copy(), np.arange(len(rows))
    boxes = np.empty((2 * leaves, 2, channels), np.float32)
    nodes_in_level = 1
    for node in range(1, 2 * leaves):
        if node == 2 * nodes_in_level:
            nodes_in_level *= 2
        span = leaves // nodes_in_level
        first = (node - nodes_in_level) * span
        own = slice(starts[first], starts[first + span])
        widest = _measure_box(ordered[own], weights, boxes[node])
        if span > 1:
            _partition(ordered[own], positions[own], widest, starts[first + span // 2] - starts[first])

    values = np.full((leaves, channels, _LEAF), np.inf, np.float32)
    for leaf in range(leaves):
        values[leaf, :, : starts[leaf + 1] - starts[leaf]] = ordered[starts[leaf] : starts[leaf + 1]].T
    return values, positions, boxes


@njit(cache=True, nogil=True)
def _measure_box(rows: np.ndarray, weights: np.ndarray, box: np.ndarray) -> int:
    """Write the rows' lowest and highest values into `box`, and return the channel in which they vary most."""
    box[0], box[1] = rows[0], rows[0]
    sums, squares = np.zeros(len(weights)), np.zeros(len(weights))
    for i in range(len(rows)):
        for channel in range(len(weights)):
            value = rows[i, channel]
            box[0, channel] = min(box[0, channel], value)
            box[1, channel] = max(box[1, channel], value)
            offset = (np.float64(value) - rows[0, channel]) * weights[channel]
            sums[channel] += offset
            squares[channel] += offset * offset
    return int(np.argmax(squares - sums * sums / len(rows)))


@njit(cache=True, nogil=True)
def _partition(rows: np.ndarray, positions: np.ndarray, channel: int, cut: int) -> None:
    """Reorder rows so that none before `cut` is higher in the channel than any from it on (quickselect)."""
    low, high = 0, len(rows) - 1
    while low < high:
        pivot, left, right = rows[np.random.randint(low, high + 1), channel], low, high
        while left <= right:
            while rows[left, channel] < pivot:
                left += 1
            while rows[right, channel] > pivot:
                right -= 1
            if left <= right:
                for column in range(rows.shape[1]):
                    rows[left, column], rows[right, column] = rows[right, column], rows[left, column]
                positions[left], positions[right] = positions[right], positions[left]
                left, right = left + 1, right - 1
        if cut >= left:
            low = left
        elif cut <= right:
            high = right
        else:
            return


@njit(cache=True, nogil=True, fastmath={"contract", "nnan", "nsz"})
def _search(
    queries: np.ndarray,
    values: np.ndarray,
    boxes: np.ndarray,
    starts: np.ndarray,
    weights: np.ndarray,
    squares: np.ndarray,
    places: np.ndarray,
) -> None:
    """Fill each query's row of `squares` and `places`. The nearer child of a node is visited first."""
    leaves, channels, _ = values.shape
    rough_weights, rough = weights.astype(np.float32), np.empty(_LEAF, np.float32)
    pending, pending_gaps = np.empty(128, np.int64), np.empty(128, np.float32)
    for query in range(len(queries)):
        bound, depth = np.float32(np.inf), 1
        pending[0], pending_gaps[0] = 1, 0
        while depth:
            depth -= 1
            node = pending[depth]
            if pending_gaps[depth] > bound:
                continue
            if node < leaves:
                left = _gap(queries, query, boxes, 2 * node, rough_weights)
                right = _gap(queries, query, boxes, 2 * node + 1, rough_weights)
                nearer = 2 * node + (right < left)
                pending[depth], pending_gaps[depth] = nearer ^ 1, max(left, right)
                pending[depth + 1], pending_gaps[depth + 1] = nearer, min(left, right)
                depth += 2
                continue

            leaf = node - leaves
            if not _measure_leaf(queries, query, values, leaf, rough_weights, bound, rough):
                continue
            for i in range(starts[leaf + 1] - starts[leaf]):
                if rough[i] > bound:
                    continue
                exact = 0.0
                for channel in range(channels):
                    exact += ((np.float64(values[leaf, channel, i]) - queries[query, channel]) * weights[channel]) ** 2
                _insert(squares, places, query, exact, starts[leaf] + i)
                bound = np.float32(squares[query, -1] * _MARGIN)


@njit(inline="always")
def _measure_leaf(
    queries: np.ndarray,
    query: int,
    values: np.ndarray,
    leaf: int,
    weights: np.ndarray,
    bound: np.float32,
    rough: np.ndarray,
) -> int:
    """Write the squared distances to a leaf's rows into `rough`, and return how many are within `bound`."""
    for i in range(_LEAF):
        rough[i] = 0
    for channel in range(len(weights)):
        own, weight = queries[query, channel], weights[channel]
        for i in range(_LEAF):
            difference = (values[leaf, channel, i] - own) * weight
            rough[i] += difference * difference
    within = np.int32(0)
    for i in range(_LEAF):
        within = np.int32(within + np.int32(rough[i] <= bound))
    return int(within)


@njit(inline="always")
def _gap(queries: np.ndarray, query: int, boxes: np.ndarray, node: int, weights: np.ndarray) -> np.float32:
    """Return the squared distance from a query to a node's box."""
    total = np.float32(0)
    for channel in range(len(weights)):
        own = queries[query, channel]
        outside = (own - min(max(own, boxes[node, 0, channel]), boxes[node, 1, channel])) * weights[channel]
        total += outside * outside
    return total


@njit(inline="always")
def _insert(squares: np.ndarray, places: np.ndarray, query: int, square: float, place: int) -> None:
    """Put a row among a query's nearest, which stay in ascending order, unless all of them are nearer."""
    slot = squares.shape[1] - 1
    if square < squares[query, slot]:
        while slot and squares[query, slot - 1] > square:
            squares[query, slot], places[query, slot] = squares[query, slot - 1], places[query, slot - 1]
            slot -= 1
        squares[query, slot], places[query, slot] = square, place
