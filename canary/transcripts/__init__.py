"""Finds and reads the harnesses' transcripts. `check` and `audit`, below, draw the verdicts."""
