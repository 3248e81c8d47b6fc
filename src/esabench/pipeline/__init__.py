"""The stages from archive to run, the store that caches them, and sets of runs."""
