"""What a tap is to a command, a recorder is to a hook of another kind."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from canary.config.setup import ConfiguredHook

Record = dict[str, Any]  # of one run, in the form that canary/tap/recording.py writes


class Recorder:
    def __init__(self) -> None:
        self.orders: dict[str, dict[str, Any]] = {}  # by the id of each hook that is not muted
        self.kept: dict[str, list[Record]] = defaultdict(list)

    def records(self, hook: ConfiguredHook) -> Iterable[Record]:
        return [dict(each) for each in self.kept[hook.id]]

    def connect(self, hook: ConfiguredHook, order: dict[str, Any]) -> None:
        self.orders[hook.id] = order
