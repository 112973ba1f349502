import gc

# As canary.entry does for a command. Most tests call the same code without it.
gc.set_threshold(50_000)
