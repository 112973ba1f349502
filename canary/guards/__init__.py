"""`canary guards`: what gets past each guard, and what it would stop by mistake."""
