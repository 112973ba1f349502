"""`canary context`: what becomes of all that people write for the model, and what it costs."""
