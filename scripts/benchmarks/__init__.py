"""The speed measurements behind docs/performance.md. Run them with scripts/bench."""
