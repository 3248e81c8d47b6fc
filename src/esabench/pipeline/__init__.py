"""One job, from its data to its run. run_job.py is the place to start."""
