"""Sees what a hook does inside, in the runs of the search. No verdict rests on these alone."""
