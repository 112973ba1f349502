"""What to try: the default actions, the cases, and what the search proposes."""
