"""Runs as many sessions as it takes to give each hook evidence of its own."""
