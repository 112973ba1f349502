"""`canary fix`: repairs hooks in the sandbox, and offers the repairs that were proved."""
