"""What is known of one release alone. Every answer in the table is drawn from this."""

from canary.hook.choice import Choice, Intent
from canary.registry.knowledge import Knowledge


class Release(Knowledge):
    """Knowledge rests on the nearest release. This holds no other, so it has none to rest on.

    `version` is None for a harness that was never run, whose answers are the documented ones.
    """

    def __init__(self, whole: Knowledge, version: str | None) -> None:
        super().__init__(whole.harness, [])
        self.version = version
        # Nobody has tested a reply from the person's own files.
        self.folders = whole.folders[:1] if version else whole.folders
        if version:
            self.add(whole.releases[version])

    def best(self, event: str, intent: Intent) -> Choice | None:
        choices = self.choices(self.version, event, intent)
        return next((each for each in choices if self._holds(event, each)), None)

    def _holds(self, event: str, choice: Choice) -> bool:
        if choice.cell or not self.version:
            return True
        # A reply that is no shape has no cell, and the live tests try it on the pinned release.
        package = self.harness.package
        is_pinned = bool(package and package.pinned == self.version)
        return choice.shape is None and is_pinned and bool(self.event_cells(self.version, event))
