"""Holds advice to every harness that runs the hook."""
