"""Corrections for the faults that the survey finds in a mission's samples, and the warnings about them."""

from dataclasses import astuple, dataclass, field, replace

from esabench.config.settings import Resampling
from esabench.data.counters import Counter, forward_steps
from esabench.data.formats.times import DAY, iso
from esabench.data.mission.findings import YEAR
from esabench.data.mission.samples import Samples
from esabench.dataset.survey import Survey
from esabench.errors import require


@dataclass(frozen=True)
class Corrections:
    start: int | None = None
    """Where the grid starts, if samples from a clock that was reset would stretch it."""
    offsets: dict[str, float] = field(default_factory=dict)
    """What is subtracted from each channel whose signal float32 would lose."""
    counters: dict[str, Counter] = field(default_factory=dict)
    """The monotonic channels, under the causal rules."""
    warnings: list[str] = field(default_factory=list)

    @property
    def by_channel(self) -> dict[str, object]:
        """The correction to each channel's values, in the form that goes into cache keys."""
        return {**self.offsets, **{name: astuple(counter) for name, counter in self.counters.items()}}

    def apply(self, name: str, samples: Samples, settings: Resampling) -> Samples:
        """Return a channel's samples as detectors get them: differenced, less their offset, or as they are."""
        if name in settings.monotonic:
            return self.counters.get(name, Counter()).steps(samples) if settings.causal else forward_steps(samples)
        if name in self.offsets:
            return replace(samples, values=samples.values - self.offsets[name])
        return samples


def corrections_for(survey: Survey, asked: Resampling, channels: list[str], training_end: int) -> Corrections:
    """Return the corrections to a whole mission, with the warnings that concern the chosen `channels`."""
    if not survey.channels:
        return Corrections()
    warnings = []
    start = None
    if asked.start is None and survey.first + YEAR < survey.first_after_resets <= training_end:
        start = survey.first_after_resets
        warnings.append(
            f"Some samples are dated {iso(survey.first)}, as if a clock was reset; the grid starts after them, at "
            f"{iso(start)}. Correct their times, or set mission.start."
        )
    first, last = asked.start if start is None else start, asked.end
    _refuse_stray_times(survey, first, last)
    for name, own in survey.channels.items():
        if own.jump and (first is None or first <= own.jump.before) and (last is None or own.jump.after <= last):
            warnings.append(
                f"{name} has no sample from {iso(own.jump.before)} to {iso(own.jump.after)}, and its value is held "
                "meanwhile. If a clock jumped, correct the times, or set mission.start or mission.end."
            )
            break  # One such warning is enough.

    # A monotonic channel is differenced in float64, which leaves no offset.
    offsets = {name: own.offset for name, own in survey.channels.items() if own.offset and name not in asked.monotonic}
    for name, own in survey.channels.items():
        if name in channels and asked.causal and own.first > training_end:
            warnings.append(
                f"{name} has no sample before {iso(own.first)}, so nothing is learned of it; detectors and figures "
                "get its change since then. Start the test later, or leave it out with channels=[...]."
            )
        elif name in channels and name in offsets:
            warnings.append(
                f"{name} varies too little around {own.offset:.15g} for float32; "
                "detectors and figures get it with that subtracted."
            )
        if name in channels and name in asked.monotonic and own.first_step_back is not None:
            what = "is reset" if asked.causal else "wraps or is reset"
            warnings.append(
                f"{name} is in mission.monotonic, but {what} {own.steps_back:,} times, first at "
                f"{iso(own.first_step_back)}; each is a spike in its differences. Correct it, or label those times."
            )
    counters = {name: own.counter for name, own in survey.channels.items() if own.counter}
    return Corrections(start, offsets, counters, warnings)


def _refuse_stray_times(survey: Survey, start: int | None, end: int | None) -> None:
    """Refuse a few samples that lie far from all others, as a mistyped year does, if they would stretch the grid."""
    bulks = [own.bulk for own in survey.channels.values() if own.bulk]
    if not bulks:
        return
    first, last = min(bulk[0] for bulk in bulks), max(bulk[1] for bulk in bulks)
    for key, limit, time in (("start", start, survey.first), ("end", end, survey.last)):
        name = next(name for name, own in survey.channels.items() if time in (own.first, own.last))
        require(
            limit is not None or max(first - time, time - last) < max(300 * DAY, last - first),
            f"{name} has a sample dated {iso(time)}, though nearly all lie between {iso(first)} and {iso(last)}; "
            f"correct its time, or set mission.{key}.",
        )
