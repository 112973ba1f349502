"""Which files changed while a hook ran."""

import os

MOST_FILES = 5000  # a hook's timeout is running while they are listed

Files = dict[str, tuple[int, int]] | None


def files_in(folders: dict[str, str], most: float = MOST_FILES) -> Files:
    """Time and size by real path, or None past the limit. `folders` gives each one's real path."""
    found = {}
    pending = list(folders.items())
    while pending:
        folder, real = pending.pop()
        try:
            for entry in os.scandir(folder):
                if entry.is_dir(follow_symlinks=False):
                    pending.append((entry.path, f"{real}/{entry.name}"))
                else:
                    status = entry.stat(follow_symlinks=False)
                    found[f"{real}/{entry.name}"] = status.st_mtime_ns, status.st_size
        except OSError:
            continue
        if len(found) > most:
            return None
    return found


def changes(before: Files, after: Files) -> tuple[str, ...] | None:
    if before is None or after is None:
        return None
    return tuple(sorted({name for name, _ in before.items() ^ after.items()}))
