"""Has a hook's Python run the hook's own code with notes in it. That takes Python 3.8."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

_FOLDER = os.path.dirname(__file__)
_LIBRARIES = ("/site-packages/", "/dist-packages/", "/node_modules/")
_inline: list[bytes] = []


def is_own(path: str) -> bool:
    path = os.path.abspath(path)
    roots = os.environ.get("CANARY_WATCHED", "").split(":")
    inside = (path[len(root) :] for root in roots if path.startswith(f"{root}/"))
    return not path.startswith(sys.base_prefix + "/lib") and any(
        not any(each in rest for each in _LIBRARIES) for rest in inside
    )


def with_notes(source: bytes, path: str) -> CodeType:
    """The rewritten code is kept, since a search runs the same file many times."""
    import marshal
    import zlib

    import canary_noting

    name = canary_noting.load(path, source)
    key = zlib.crc32(source + os.fsencode(path))
    kept = f"{_FOLDER}/{key}-{len(source)}.{sys.implementation.cache_tag}"
    if not os.path.exists(kept):
        from canary_rewriting import rewritten

        code, draft = rewritten(source, path, name), f"{kept}.{os.getpid()}"
        with open(draft, "wb") as file:
            marshal.dump(code, file)
        os.replace(draft, kept)
    with open(kept, "rb") as file:
        loaded: CodeType = marshal.load(file)
    return loaded


def watch_imports() -> None:
    loader: Any = sys.modules["_frozen_importlib_external"].SourceFileLoader
    usual = loader.get_code

    def get_code(self: Any, name: str) -> Any:
        path = self.get_filename(name)
        return with_notes(self.get_data(path), path) if is_own(path) else usual(self, name)

    loader.get_code = get_code


def take_over(frame: FrameType, event: str, argument: object) -> None:
    """Python offers no hook for its main script, so this runs that in the place of its frame."""
    if frame.f_globals.get("__name__") != "__main__":
        return
    sys.settrace(None)
    path = frame.f_code.co_filename
    if not (_inline if path.startswith("<") else is_own(path) and os.path.isfile(path)):
        return
    sys.path.append(_FOLDER)
    import canary_noting

    watch_imports()
    try:
        exec(with_notes(_inline[0] if _inline else _read(path), path), frame.f_globals)
    except Exception as error:
        canary_noting.uncaught(error)
        trace = error.__traceback__ and error.__traceback__.tb_next
        sys.excepthook(type(error), error.with_traceback(trace), trace)
        sys.exit(1)
    sys.exit()


def keep_inline_code(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "cpython.run_command":
        _inline.append(os.fsencode(arguments[0]))
    elif event == "cpython.run_stdin":
        _inline.append(b"".join(iter(lambda: os.read(0, 1 << 16), b"")))


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def load_the_usual_one() -> None:
    sys.path[:] = [each for each in sys.path if each != _FOLDER]
    this = sys.modules.pop(__name__)
    if any(finder.find_spec(__name__, None) for finder in sys.meta_path):
        __import__(__name__)
    sys.modules["canary_sitecustomize"] = this
    sys.modules.setdefault(__name__, this)


if __name__ == "sitecustomize" and hasattr(sys, "addaudithook"):
    load_the_usual_one()
    if sys.argv[0] in ("-c", "-", ""):
        sys.addaudithook(keep_inline_code)
    sys.settrace(take_over)
