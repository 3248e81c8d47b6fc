"""The CPU or GPU that a job runs on."""
