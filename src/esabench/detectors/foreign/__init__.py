"""Calling another library's estimator, in this process or in another environment."""
