"""Plays scenarios in as few sessions as give each hook evidence of its own."""
