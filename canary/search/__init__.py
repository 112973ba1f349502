"""Finds what makes a hook speak, and proves each kind of answer in the real harness."""
