"""`canary check`: follows a sentinel or a text through one session's transcript."""

from canary.transcripts.check.command import check

__all__ = ["check"]
