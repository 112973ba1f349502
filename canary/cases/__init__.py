"""Cases: what a person says must follow an action, read from a file and played."""
