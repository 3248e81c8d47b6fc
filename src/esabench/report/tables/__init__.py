"""A function for each table of a report, and the formats that tables are written in."""
