"""The user's keys that settle how an ambiguous file is read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reading:
    """Each field is the key `mission.NAME`. Where it is None, the form is inferred from the file."""

    decimal: str | None = None
    """`point` or `comma`."""
    time_column: str | None = None
    time_format: str | None = None
    """`day_first`, `month_first`, a unit of time since 1970 (`d` to `ns`), or a pattern for strptime."""
    label_column: str | None = None
    telemetry_file: str | None = None


AS_IT_COMES = Reading()
