"""The steps that reshape alarms, in their order."""

from dataclasses import dataclass

from esabench.data.alarms import Alarms
from esabench.data.telemetry import Telemetry
from esabench.intervals import Intervals
from esabench.post.memory import RareEventMemory


@dataclass(frozen=True)
class PostProcessing:
    """Withholds remembered rare events; then, on each channel, merges alarms, drops short ones and holds the rest.

    Last, it starts each alarm `lead` earlier, which no detector could do in operation. Times are in nanoseconds.
    """

    merge_gap: int = 0
    min_length: int = 0
    hold: int = 0
    memory_delay: int | None = None
    """None: no memory."""
    lead: int = 0

    @property
    def is_active(self) -> bool:
        return self != PostProcessing()

    @property
    def delay(self) -> int:
        """How long after an instant it may take to know whether an alarm covers it."""
        return (self.memory_delay or 0) + self.merge_gap + self.min_length

    def memory_of(self, train: Telemetry) -> RareEventMemory | None:
        """Return the rare events of the training rows, or None if the memory is switched off."""
        return None if self.memory_delay is None else RareEventMemory(train, self.memory_delay)

    def apply_with(self, memory: RareEventMemory | None, alarms: Alarms, test: Telemetry) -> Alarms:
        """Return the alarms after all steps, cut to the test rows. `memory` comes from `memory_of`."""
        if memory is not None:
            alarms = memory.withhold(alarms, test)
        end = test.grid.end + test.grid.period
        return Alarms({name: self._reshaped(own).clip(test.grid.start, end) for name, own in alarms.by_channel.items()})

    def settle(self, alarms: Intervals, known_until: int) -> tuple[Intervals, int, Intervals]:
        """Reshape one channel's alarms, of which more may follow from `known_until` on.

        Return the alarms that are certain, the instant before which an alarm must end to be final, and what to
        give the next call again. Each step only adds to its output as its input grows. So the worst case is an
        alarm that starts at once.
        """
        at_once = Intervals.of([known_until], [known_until + self.min_length + 1])
        final_before = int(self._reshaped(Intervals.union([alarms, at_once])).starts[-1])
        last = self._merged(alarms)[-1:]
        return self._reshaped(alarms), final_before, last[last.ends + self.hold >= final_before]

    def _merged(self, alarms: Intervals) -> Intervals:
        return Intervals.of(alarms.starts, alarms.ends, max(self.merge_gap - 1, 0))

    def _reshaped(self, alarms: Intervals) -> Intervals:
        merged = self._merged(alarms)
        kept = merged[merged.lengths >= self.min_length]
        return Intervals.of(kept.starts - self.lead, kept.ends + self.hold)
