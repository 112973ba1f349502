"""The table: what was measured, arranged once and written in each format."""
