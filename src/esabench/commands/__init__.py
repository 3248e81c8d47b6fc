"""A module for each command. Its `main` calls the pipeline, shows what came of it, and may return an exit code."""
