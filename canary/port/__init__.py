"""Ports hooks to other harnesses, and proves each port there."""
