"""What makes a recorded case fit to commit."""
