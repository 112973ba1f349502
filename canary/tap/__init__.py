"""What stands between a harness and a hook under test. Each call starts it, so it loads little."""
