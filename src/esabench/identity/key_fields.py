"""Which fields of each group of settings go into a key, and how they are written there.

Stored results are found by these texts, so neither a label nor the order of its fields may ever change. A new setting
joins a key separately, and only where it differs from its default, as `post.lead` does in `JobKeys.run`.
"""

from typing import Any

KEY_FIELDS = {
    "Resampling": ("period", "start", "end", "monotonic", "causal"),
    "Split": ("training_end", "validation_start", "test_start", "test_end"),
    "Grid": ("start", "period", "rows"),
    "PostProcessing": ("merge_gap", "min_length", "hold", "memory_delay"),
    "EvaluationSettings": ("events", "beta", "silence_always_on", "samples", "bootstrap"),
    "SampleSettings": ("theta", "delta", "alpha", "theta_p", "theta_r", "vus_window", "oracle_tapr"),
    "Bootstrap": ("blocks", "resamples", "level", "seed"),
}
_NESTED_GROUPS = {"samples": "SampleSettings", "bootstrap": "Bootstrap"}


def key_text(label: str, settings: object, **replaced: Any) -> str:
    """Return a text such as `Grid(start=0, period=30, rows=8)`. The `replaced` fields take the given values."""
    texts = []
    for name in KEY_FIELDS[label]:
        value = replaced[name] if name in replaced else getattr(settings, name)
        text = key_text(_NESTED_GROUPS[name], value) if name in _NESTED_GROUPS else _literal(value)
        texts.append(f"{name}={text}")
    return f"{label}({', '.join(texts)})"


def _literal(value: object) -> str:
    """Return the repr of a plain value. Other types are refused, since their repr could change."""
    if type(value) not in (type(None), bool, int, float, str, tuple, dict):
        raise TypeError(f"A key cannot hold a {type(value).__name__}.")
    return repr(value)
