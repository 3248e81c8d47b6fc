"""Measuring how far a model or a threshold reads ahead. measure.py is the place to start."""
