"""What a hook executes, and the syntax trees of its scripts."""
