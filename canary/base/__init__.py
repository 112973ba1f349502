"""Plumbing. Standard library only, since a hook may load it."""
