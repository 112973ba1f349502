"""Findings, their reasons and fixes, and what every command reads."""
