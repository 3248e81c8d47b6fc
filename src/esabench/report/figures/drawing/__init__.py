"""Drawing with matplotlib, at the width of a journal's column. Only this package imports it."""
