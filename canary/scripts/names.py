"""Names a hook's command as its author would."""

from canary.base.wording import shortened
from canary.scripts.files import SCRIPT_NAME

NAME_WIDTH = 36


def command_name(line: str) -> str:
    """Returns a short command as it is, and the name of a long one's script."""
    script = SCRIPT_NAME.search(line) if len(line) > NAME_WIDTH else None
    return script[0] if script else shortened(line, NAME_WIDTH)
