"""Products of columns, and the error bounds for choosing among candidates. Arrays only."""
