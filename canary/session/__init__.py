"""Plays a plan in a real harness, against the scripted model, and gives a trace."""
