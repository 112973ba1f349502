"""What runs inside a hook.

Start-up time rules here: no third-party package, and no `json`, `re`, `typing` or `pathlib` on the
usual path. `TYPE_CHECKING = False` stands in for the import from `typing`.
`compiling`, `choice` and `documents` are off that path: a hook loads them only to fill its cache.
"""
