"""Drawing with matplotlib, at the width of a journal's column. No other part of the report imports it."""
