"""`detector=recommended`. model.py is the place to start, and docs/recommended.md explains the design."""
