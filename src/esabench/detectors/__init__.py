"""Models, which turn telemetry into scores. Each has a module, imported when a config names it."""
