"""What a job runs on, and what it uses."""
