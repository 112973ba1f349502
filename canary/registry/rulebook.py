"""The form of rules.toml: what a harness rejects, what turns its hooks off, and what it trusts."""

from pathlib import Path
from typing import Any, Literal, get_args

from msgspec import Struct, field

from canary.core.folders import registries
from canary.hook.facts import GENERIC
from canary.registry.configuring import Scope
from canary.registry.lookup import layered

EntryFault = Literal[
    "no-header",
    "wrong-header",
    "root-key",
    "repeated-key",
    "setting-type",
    "wrong-root",
    "buried",
    "unknown-event",
    "event-null",
    "alias-null",
    "not-a-list",
    "not-a-table",
    "wrong-layout",
    "nested-group",
    "matcher-type",
    "matcher-null",
    "matcher-empty",
    "bad-regex",
    "no-type",
    "unknown-type",
    "unsupported-type",
    "no-command",
    "command-type",
    "empty-command",
    "handler-key",
    "missing-key",
    "name-taken",
    "link",
    "flag-type",
    "key-type",
    "key-value",
    "key-null",
    "cannot-fail-closed",
    "timeout-null",
    "timeout-type",
    "timeout-zero",
    "timeout-negative",
    "timeout-fraction",
    "timeout-large",
]
KeyType = Literal["string", "boolean", "list", "count", "strings"]
Loss = Literal["nothing", "entry", "group", "event", "file"]


class Entries(Struct, forbid_unknown_fields=True):
    """What the harness drops for each flaw. Nothing is said of a flaw that is not listed."""

    loses: dict[EntryFault, Loss] = {}
    strict_events: list[str] = []  # on these, an entry that is dropped takes the file with it
    strict_flaws: list[EntryFault] = []  # the flaws for which that holds
    types: list[str] = field(default_factory=lambda: ["command"])
    unsupported_types: list[str] = []  # read, and never run
    root_keys: list[str] = []  # if stated, the only ones of a JSON file
    setting_types: dict[str, Literal["string", "number", "boolean", "list", "object"]] = {}
    handler_keys: list[str] = []  # if stated, the only ones of a hook
    flags: list[str] = []  # keys of a hook that must be true or false
    key_types: dict[str, KeyType] = {}  # of a command hook's other keys
    key_values: dict[str, list[str]] = {}  # the only values that such a key may have
    needed_keys: dict[str, list[str]] = {}  # by type of hook
    refused_keys: dict[str, list[str]] = {}  # by event
    other_command_keys: list[str] = []  # a handler with one of these needs no command
    longest_timeout: float | None = None
    aliases_only_imported: bool = False  # in its own files, an alias is an unknown event
    filters_need_a_tool: bool = False  # with a filter, a hook on any other event never runs
    names_outlive_regex: bool = False  # a tool's name between bars matches, though the rest is bad
    merges_duplicates: bool | None = None  # the same command in two files runs once


class Switch(Struct, forbid_unknown_fields=True):
    """A setting or a variable that turns hooks off. The highest layer that states it decides."""

    key: list[str] = []
    value: bool = True
    or_lists: str = ""  # a list with this word in it does the same
    variable: str | None = None
    set_in: list[Scope] = field(default_factory=lambda: list(get_args(Scope)))
    only_in: str = "*"  # a pattern for the name of the file
    not_undone_in: list[Scope] = []  # these can turn hooks off, and not back on
    spares: list[Scope] = []  # unless it is set there
    always_spares: bool = False  # even then
    spares_enabled: bool = False  # of plugins, only those that the same layer enables
    # `all` hooks, those of its own `file`, those that its value `lists` by name or command, the
    # `set` that holds the key, or those `imported` from another harness.
    stops: Literal["all", "file", "lists", "set", "imported"] = "all"
    imported_from: str | None = None
    documented: bool = False


class UserSetting(Struct, forbid_unknown_fields=True):
    file: str  # from the home folder
    key: str
    value: Any


class FolderTrust(Struct, forbid_unknown_fields=True):
    file: str  # from the home folder
    file_variable: str = ""  # names another file in its place
    keys: list[str] = []  # each may hold a list or a table of folders; none means the whole file
    distrusted_key: str | None = None  # holds a list of folders that were turned down
    level_key: str | None = None
    trusted: list[str] = []  # the levels that trust the folder
    trusts_parent: list[str] = []
    # Whether a record covers every folder below it, or only its own repository.
    covers: Literal["below", "repository"] = "below"
    covers_worktrees: bool = False  # a record for the main checkout does
    holds: list[Scope] = field(default_factory=lambda: ["project", "local"])
    setting: list[str] = []  # the person's setting that turns the gate on or off
    on_by_default: bool = True
    lifted_by: UserSetting | None = None  # with it, a folder that has no record is trusted
    waived_by: dict[str, list[str]] = {}  # variable: values
    how: str = ""


class Approval(Struct, forbid_unknown_fields=True):
    """Each hook needs a record that holds the hash of its definition."""

    file: str
    key: list[str]
    how: str
    defaults: dict[str, Any] = {}  # hashed even when they are not written
    optional: list[str] = []  # hashed only when they are written
    unhashed_values: dict[str, Any] = {}  # and not at these values
    only_on: dict[str, list[str]] = {}  # and only on these events
    no_matcher_on: list[str] = []
    longest_timeouts: dict[str, int] = {}


class Plugins(Struct, forbid_unknown_fields=True):
    manifests: list[str] = []  # each marks a plugin as written for this harness
    borrowed_manifests: list[str] = []  # read too, though they are no such mark
    runs_hooks: bool = True
    needs_manifest: bool = False
    strict_until: str | None = None  # the last release that drops a file for an unknown event
    takes_unmarked: bool = False  # a plugin with no harness's manifest counts as this one's
    named_file_replaces: bool = False  # whether the manifest's `hooks` hides the usual file
    # How installed plugins are found from `path`: an `index` file by id, a file's `list` of
    # records, a `cache` of marketplace/name/version folders, or one of its `folders` each.
    installed: Literal["index", "list", "cache", "folders"] | None = None
    path: str = ""
    enabled_key: str | None = None  # a table in the settings, by plugin id
    enablement_file: str | None = None  # beside the folders: path patterns for each name
    link_file: str | None = None  # in a folder: names the real one


class Override(Struct, forbid_unknown_fields=True):
    """In one folder, an event in `path` hides the same event in `hides`."""

    path: str
    hides: str
    whole_file: bool = False


class FailClosed(Struct, forbid_unknown_fields=True):
    """With this key and value in a hook, its failure counts as a refusal."""

    key: str
    value: Any = True
    sends_stderr: bool = False  # as the reason
    ignored_on: list[str] = []
    rejected_on: list[str] = []  # there, as in the background, it is `cannot-fail-closed`


class Background(Struct, forbid_unknown_fields=True):
    """With this key set to true, the harness does not wait for a hook, so it stops nothing."""

    key: str
    lost: list[str] = []  # the shapes that are then not sent, even later, or `*`
    wakes_key: str | None = None  # with this too, a refusal is meant to start another turn


class SizeLimit(Struct, forbid_unknown_fields=True):
    """With this key, a hook sets how much of its context arrives whole. 0 lifts the limit."""

    key: str
    unit: int = 1  # in bytes


class ShellChoice(Struct, forbid_unknown_fields=True):
    key: str
    programs: dict[str, list[str]]  # by value: what precedes the command. Others change nothing
    variable_prefix: str = ""  # for those, the harness puts this into ${NAME} of its own variables
    ending: str = ""  # and adds this to the command


class Keys(Struct, forbid_unknown_fields=True):
    """What the keys of a hook, and its exit status, mean to the harness."""

    highest_refusal: int = 2  # every status from 2 to this one refuses
    refusal_needs_text: bool = False  # before a tool, the status alone stops nothing
    zero_timeout: float | None = None  # the seconds that it stands for, if not the default
    fail_closed: FailClosed | None = None
    background: Background | None = None
    shell: ShellChoice | None = None
    size_limit: SizeLimit | None = None
    known: list[str] = []  # every key of a hook or a group that canary understands
    beside_events: list[str] = []  # the same for the table of events, and the top of a hook file
    ignored: list[str] = []  # other harnesses' keys, which do nothing here
    without: dict[str, str] = {}  # by such a key: what happens instead


class UnexaminedPlace(Struct, forbid_unknown_fields=True):
    """A file or a variable that bears on hooks, and that canary does not read."""

    scope: Scope
    what: str
    path: str = ""  # a glob. With ~/ in front, it starts from the home whatever the scope
    variable: str = ""


class Rulebook(Struct, forbid_unknown_fields=True):
    documented: list[str] = []  # the codes of rules that rest on reading alone, or `*`
    wrong_files: dict[Scope, list[str]] = {}  # where people put hooks that are never read
    unexamined: list[UnexaminedPlace] = []
    overrides: list[Override] = []
    retired_tools: dict[str, str] = {}  # old name: what to match now
    # Patterns for variables that are empty unless the harness's own data says that it sets them.
    supposed_variables: list[str] = []
    payload_variables: list[str] = []  # more such, for what harnesses only send on stdin
    written_in: list[str] = []  # the harness itself replaces ${NAME} in a command, without quotes
    skips_unset_variables: bool = False  # a command that names one is not run at all
    entries: Entries = field(default_factory=Entries)
    keys: Keys = field(default_factory=Keys)
    switches: list[Switch] = []
    folder_trust: FolderTrust | None = None
    approval: Approval | None = None
    plugins: Plugins = field(default_factory=Plugins)


def load_rulebook(harness_id: str) -> Rulebook:
    """Reads the generic file and then the harness's, each with the person's laid over it."""
    names = dict.fromkeys((GENERIC, harness_id))
    return layered(
        (Path(each, name, "rules.toml") for name in names for each in registries()), Rulebook
    )
