"""Networks from later papers, a file each. They share the scoring of baseline.py."""
