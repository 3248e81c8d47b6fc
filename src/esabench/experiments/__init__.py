"""Many jobs: benchmarks, sweeps and searches, and where they run."""
