"""Seeded, simulated missions in the layout of ESA-AD."""
