"""A mission on disk: its archive, its tables and its samples."""
