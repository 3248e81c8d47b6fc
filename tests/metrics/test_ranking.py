from esabench.metrics.ranking import HIERARCHY, rank


def places(decimals=3, **results):
    ranked = rank({name: dict(zip(HIERARCHY, values)) for name, values in results.items()}, decimals)
    return [(place.name, place.rank, place.decided_by) for place in ranked]


def test_a_later_aspect_decides_only_a_tie():
    assert places(a=(0.5001, 0.1), b=(0.4999, 0.9), c=(0.6, 0)) == [
        ("c", 1, "event_f"),
        ("b", 2, "subsystem_f"),
        ("a", 3, "subsystem_f"),
    ]
    assert places(4, a=(0.5001, 0.1), b=(0.4999, 0.9))[0] == ("a", 1, "event_f")


def test_undefined_loses_to_zero():
    assert places(a=(0.5, None, None, 1), b=(0.5, 0, 0, 0))[0] == ("b", 1, "subsystem_f")


def test_equals_share_a_rank():
    assert places(a=(0.5,), b=(0.5,), c=(0.1,)) == [("a", 1, None), ("b", 1, "event_f"), ("c", 3, "event_f")]
