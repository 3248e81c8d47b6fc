"""Working with a finished run: its scores, model and figures; computing it again; using it on new telemetry."""
