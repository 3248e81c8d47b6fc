"""File formats: tables, times, and other tools' files."""
