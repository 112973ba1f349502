"""Verdicts from traces. Nothing here runs a program or reads a file."""
