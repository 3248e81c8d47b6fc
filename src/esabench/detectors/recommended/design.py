"""Which statistics are watched, and how their evidence makes an alarm. A fitted model keeps its own `Design`."""

from dataclasses import dataclass

LONGEST_UNCHANGED = 1024
"""The time without change is counted up to this many samples, and given as a share of them."""


@dataclass(frozen=True)
class Statistic:
    part: str
    measure: str
    window: int
    two_sided: bool = True
    """Whether a low value is evidence too."""
    least_width: float = 0.03
    """Its range counts as at least this wide, as a share of the range of the channel's values."""
    delay: int = 128
    """After how many samples a value joins the range."""
    weight: float = 1.0
    """The factor on its evidence."""


@dataclass(frozen=True)
class Design:
    statistics: tuple[Statistic, ...]
    """The first is the value itself."""
    evidence: float
    """The summed evidence that makes a score of 1."""
    evidence_lasts: int
    """In samples, so that statistics of different windows add up."""
    episode: int
    """For how many samples after an alarm a new one must be stronger, and values are soon forgotten."""

    def position(self, measure: str, window: int) -> int:
        """Return the place of a statistic in `statistics`."""
        return [(own.measure, own.window) for own in self.statistics].index((measure, window))


CHANNEL_DESIGN = Design(
    (
        Statistic("limits", "value", 1),
        Statistic("limits", "median", 64),
        Statistic("variation", "step", 1),
        Statistic("variation", "step", 128),
        Statistic("variation", "direction", 128),
        Statistic("flat", "moving", 128),
        Statistic("flat", "unchanged", 1, two_sided=False, least_width=32 / LONGEST_UNCHANGED, delay=512),
        Statistic("forecast", "error", 4, two_sided=False),
        Statistic("forecast", "error", 64),  # A channel that has become too easy to forecast has changed too.
        Statistic("novelty", "distance", 16, two_sided=False, least_width=0.2),
    ),
    evidence=1.25,
    evidence_lasts=64,
    episode=128,
)
