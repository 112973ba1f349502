"""Makes a command or a file long, with lines that change nothing of what it does."""

_LINE = "# This line only makes the text long.\n"


def padded(text: str, size: int) -> str:
    lines = _LINE * -(-size // len(_LINE))
    return f"{text.removesuffix(chr(10))}\n{lines}" if size else text


def without_padding(text: str) -> tuple[str, int]:
    """Also the size of the padding, to the thousand below."""
    own, found, rest = text.partition(_LINE)
    return (own, len(found + rest) // 1000 * 1000) if found else (text, 0)
