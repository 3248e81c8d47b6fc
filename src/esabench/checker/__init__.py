"""`esabench check`: a detector tried on small made-up missions."""
