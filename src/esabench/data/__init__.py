"""From files to telemetry on a grid: download, archives, tables, resampling, standardization."""
