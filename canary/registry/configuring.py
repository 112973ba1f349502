"""The [config] table of harness.toml: where hooks are configured, and how a harness runs them."""

import re
from typing import Any, Literal

from msgspec import Struct, field

Scope = Literal["managed", "user", "project", "local", "plugin"]
Layout = Literal["grouped", "flat", "list", "plugin", "scripts"]
Engine = Literal["javascript", "rust"]
SyntaxExtension = Literal["bom", "comments", "trailing-commas", "utf-16", "utf-16-be"]


class ConfigFile(Struct, forbid_unknown_fields=True):
    """One place. `path` may be a glob, and starts from the home, the project or the plugin."""

    scope: Scope
    path: str
    # For project files: the checkout's top, the start folder, every folder between the two,
    # every such folder as it stands in the main checkout, or the main checkout's top.
    looks_in: Literal["root", "start", "ancestors", "main-checkout", "main-root"] = "root"
    root: list[str | int] | None = None  # these three replace the harness's own for this file
    layout: Layout | None = None
    accepts: list[SyntaxExtension] | None = None
    imported_from: str | None = None  # the id of the harness whose file this is
    placeholders: dict[str, str] | None = None  # replaces `running.plugin_placeholders`
    folder_variable: str | None = None  # tells its hooks the folder that the file is in


class Timeout(Struct, forbid_unknown_fields=True):
    keys: list[str] = field(default_factory=lambda: ["timeout"])
    unit: float = 1  # in seconds
    default: float = 60  # in seconds
    event_defaults: dict[str, float] = {}
    milliseconds_from: float | None = None  # a value this large is read as milliseconds


class Matching(Struct, forbid_unknown_fields=True):
    """How a matcher is read. It is ignored on an event that has no tool and no `subjects`."""

    exact: str | None = None  # a regular expression for matchers that are a list of exact names
    engine: Engine | None = None  # whose regular expressions the others are, where it is known
    # If stated, case is ignored, and a matcher that does not begin with this is a glob.
    regex_prefix: str | None = None
    separators: str = "|"
    anchored: bool = False
    star: bool = True  # whether `*` alone matches everything
    tools: dict[str, list[str]] = {}  # by kind, such as shell: the name, then its aliases
    other_tools: list[str] = []
    patch_tools: list[str] = []  # these take one patch for any number of files, and no path
    mcp: str | None = None  # the name of an MCP tool, with {server} and {tool}
    subjects: dict[str, list[str]] = {}  # what is tested on other events, the usual value first
    exact_subjects: bool = False  # on those events the matcher is one exact string
    open_events: list[str] = []  # tested against free text, such as the prompt
    command_events: list[str] = []  # tested against the shell command
    # Keys of a handler or group that narrow by the command: a rule like `Bash(git *)`, or a regex.
    filters: dict[str, Literal["rule", "regex"]] = {}
    # These replace `star` and `tools` for a hook under the event's own name, and not an alias.
    unaliased_star: bool | None = None
    unaliased_tools: dict[str, list[str]] | None = None

    def written(self, expression: str) -> str:
        """Returns the matcher that stands for this regular expression."""
        is_a_name = re.fullmatch(r"[\w.-]*", expression)
        return expression if is_a_name else f"{self.regex_prefix or ''}{expression}"


class Running(Struct, forbid_unknown_fields=True):
    """Values may hold {root}, {start}, {plugin} and {event}."""

    shell: str = "sh"  # a program, or $SHELL
    cwd: Literal["start", "root", "config-folder"] = "start"
    scope_cwd: dict[Scope, Literal["start", "root", "config-folder", "plugin"]] = {}  # exceptions
    cwd_key: str | None = None  # a handler's key for its own folder, from the usual one
    handler_env_key: str | None = None  # a handler's key for variables of its own
    variables: dict[str, str] = {}
    # Set for its hooks, and neither for its shell tool nor by a harness that reads the same files.
    own_variable: str | None = None
    plugin_variables: dict[str, str] = {}
    plugin_placeholders: dict[str, str] = {}  # ${name} is replaced in the command, and is never set
    substitutes: list[str] = []  # variables that the harness itself writes, quoted, into a command
    env_key: str | None = None  # the top-level setting that adds variables for hooks
    bare_path_from_config: bool = False  # a command that is only a path starts from its config file
    arguments_key: str | None = None  # with this key, the command is a program and no shell runs
    needs_event_name: Literal["right", "any"] | None = None  # in an envelope, or it is void
    only_answer_keys: list[str] = []  # if stated, any other top-level key voids a hook's answer
    skipped_lines: str | None = None  # a regular expression for lines of stdout that are no answer
    alias_shapes: dict[str, list[str]] = {}  # by an event's alias: what arrives only under it
    stopped_by: dict[str, list[str]] = {}  # by event: shapes, or unknown-keys, that stop the action
    # For a harness that cannot be launched: what a hook is sent, on every event and then by role
    # or event. Values may also hold {tool}, {command} and {transcript}.
    sample: dict[str, Any] = {}
    samples: dict[str, dict[str, Any]] = {}
    aliases_get_sample: bool = True  # if not, a hook under an event's alias gets the usual payload


class Copying(Struct, forbid_unknown_fields=True):
    """Which top-level settings go into the copy that `verify` gives the harness."""

    # Of the person's own files, only the hooks and these: the rest may hold credentials.
    user_keys: list[str] = []
    # Of the project's, all but these, which could turn the harness away from the scripted model.
    withheld_keys: list[str] = []
    # These are left out only where the scripted calls do not run with them.
    set_aside_keys: list[str] = []
    hidden: list[str] = []  # globs from the home: credentials, sessions, and what starts by itself
    withheld_files: list[str] = []
    plugin_home: str | None = None  # where in the home a plugin is loaded from, with {name}


class Config(Struct, forbid_unknown_fields=True):
    layout: Layout = "grouped"
    root: list[str] = field(default_factory=lambda: ["hooks"])
    any_root: bool = False  # every top-level key names a set of hooks
    flat_events: list[str] = []  # not grouped, whatever the layout
    header: dict[str, Any] = {}
    handler: dict[str, Any] = {}
    command_key: str = "command"
    command_aliases: list[str] = []
    event_key: str = "event"  # in the list layout
    matcher_key: str = "matcher"
    name_key: str | None = None  # each hook needs a name here, and one that no other hook has
    interpreters: dict[
        str, list[str]
    ] = {}  # for scripts with no #! line, by the endings that count
    plugin_template: str = ""  # or plugin_template_file, which names a file beside harness.toml
    probe_file: ConfigFile | None = None  # where a probe writes its hooks
    probe_paths_before: dict[str, str] = {}  # release: the path that earlier releases read instead
    files: list[ConfigFile] = []
    home_variables: dict[str, str] = {}  # variable: the start of user paths that it replaces
    accepts: list[SyntaxExtension] = []  # beyond strict JSON
    timeout: Timeout = field(default_factory=Timeout)
    matching: Matching = field(default_factory=Matching)
    running: Running = field(default_factory=Running)
    copying: Copying = field(default_factory=Copying)
