"""Hydra: composing configs, overrides, typed settings, and building components from them."""
