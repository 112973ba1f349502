"""The form of kinds.toml: hooks that are not a command in a settings file."""

from pathlib import Path
from typing import Literal

from msgspec import Struct, field

from canary.core.folders import registries
from canary.registry.configuring import ConfigFile
from canary.registry.expressions import validate
from canary.registry.lookup import layered

# What "hooks" can be in a manifest. A `table` holds events, and a `file` holds such a table under
# a "hooks" of its own. A plural is a list of them.
ManifestForm = Literal[
    "path", "bare-path", "missing-path", "paths", "table", "tables", "file", "files",
    "empty-table", "empty-list", "empty-text", "null",
]  # fmt: skip


class Manifest(Struct, forbid_unknown_fields=True):
    """What each form of "hooks" does to the plugin's usual file. Any other is passed over."""

    order: list[str] = []  # of the manifests, where it is not that of rules.toml
    adds: list[ManifestForm] = []
    replaces: list[ManifestForm] = []
    silences: list[ManifestForm] = []  # neither it nor the usual file is read


class InstallRecords(Struct, forbid_unknown_fields=True):
    files: str  # a glob from the home
    # JMESPath for a list of {id, path, enabled}. The settings have the last word on `enabled`.
    select: str

    def __post_init__(self) -> None:
        validate([self.select])


class InstalledPlugins(Struct, forbid_unknown_fields=True):
    records: list[InstallRecords] = []
    enabled_key: list[str] = []  # in the settings: a table by plugin id, or a list of ids
    # A table in the settings. The plugins of a marketplace that is a folder are loaded from there.
    marketplaces_key: str | None = None
    catalogues: list[str] = []  # where such a folder lists its plugins
    marketplaces_file: str | None = None  # from the home: another such table
    # A plugin in one of these folders is loaded with no installing. Its id ends in the suffix.
    skills_folders: list[ConfigFile] = []
    skills_suffix: str = ""
    folders_variable: str = ""  # lists further plugins' folders


class PluginData(Struct, forbid_unknown_fields=True):
    own_suffix: str = ""  # makes an id of the name of a plugin that is not installed
    folder: str | None = None  # from the home, with {id}, or {name} and {marketplace}
    variables: list[str] = []  # each names that folder
    declared_key: str = ""  # of the manifest's table of options
    saved_at: list[str] = []  # the keys to their values in the settings, with {id}
    option_variable: str = ""  # with {key}
    option_placeholder: str = ""  # the same, where no shell runs


class FrontMatter(Struct, forbid_unknown_fields=True):
    """Markdown files whose hooks count only while the skill or the subagent is active."""

    of: Literal["skill", "subagent"]
    files: list[ConfigFile]
    unread: list[ConfigFile] = []  # the harness loads these, and drops their hooks
    named_by: Literal["name", "folder", "file"] = "name"
    is_plugin_root: bool = False  # its hooks get a plugin's variables, for the file's own folder
    renames: dict[str, str] = {}  # an event, and the one that it stands for here
    built_in: list[str] = []  # the names of those that come with the harness
    withheld_keys: list[str] = []  # these would keep the scripted model from activating it


class Http(Struct, forbid_unknown_fields=True):
    url_lists: list[str] = []  # settings that list the only addresses which a hook may call
    # The person's variables that decide whether the harness calls loopback.
    variables: list[str] = []


class Judged(Struct, forbid_unknown_fields=True):
    """Hooks that the harness puts to a model."""

    types: list[str] = []
    verdict_tool: str | None = None  # where a request offers it, the answer goes through it
    keeps_going: str | None = None  # a handler's flag, without which a refusal ends the turn


class Modules(Struct, forbid_unknown_fields=True):
    """Plugins whose hooks are functions in JavaScript or TypeScript."""

    files: list[ConfigFile]
    settings: list[ConfigFile]  # these name further plugins under `key`
    key: str
    recorder: str  # a file beside this one, which stands in for a plugin and runs it
    more_keys: list[str] = []
    # The method that takes an event and a handler, which returns its answer. With none, a plugin
    # returns a table of hooks, and these change what they are given.
    subscribes_with: str = ""
    other_hooks: list[str] = []  # beside the harness's events
    bus: str = ""  # the hook through which the events that match `on_the_bus` come
    on_the_bus: str = "(?!)"
    # Hooks that it declares and never calls, each with what to do.
    never_called: dict[str, str] = {}
    # The variables that make the harness run a script instead. With none, Node runs the script.
    as_a_runtime: dict[str, str] = {}


class Mods(Struct, forbid_unknown_fields=True):
    """Modules that a plugin's hook file names, whose hooks are calls of `on(EVENT, HOOK)`."""

    key: str
    since: str  # the first release that loads them
    timeout: float
    load_error: str  # finds the cause in what the harness prints, with the {name} of the plugin
    draws: list[str]  # globs for the events that only concern what the person sees
    other_events: list[str]  # globs for those that exist, and whose answers are not judged
    # By event: fields of a command hook that it lacks, each with what to use instead.
    other_names: dict[str, dict[str, str]]
    recorder: str  # files beside this one. The first goes into the plugin
    runner: str  # and the second runs one hook by itself, for the search


class HookKinds(Struct, forbid_unknown_fields=True):
    manifest: Manifest | None = None
    installed: InstalledPlugins = field(default_factory=InstalledPlugins)
    plugin_data: PluginData = field(default_factory=PluginData)
    front_matter: list[FrontMatter] = []
    http: Http | None = None
    judged: Judged = field(default_factory=Judged)
    modules: Modules | None = None
    mods: Mods | None = None


def harness_file(harness_id: str, name: str) -> Path:
    """The person's own, if they have one."""
    return next(filter(Path.is_file, (Path(f, harness_id, name) for f in reversed(registries()))))


def load_kinds(harness_id: str) -> HookKinds:
    return layered((Path(each, harness_id, "kinds.toml") for each in registries()), HookKinds)
