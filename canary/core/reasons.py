"""The four verdicts, and every reason for one. docs/reference/verdicts.md is generated from this."""

from enum import StrEnum
from typing import Literal

# `verify` acts on doctor's families: it does not run what `trust` or `switch` holds back, and
# blames `command` only for a hook that failed.
Family = Literal[
    "run", "config", "switch", "trust", "command", "delivery", "style",
    "case", "guard", "context", "port", "launch", "transcript", "install",
]  # fmt: skip


class Verdict(StrEnum):
    REACHED = "REACHED"
    DID_NOT_REACH = "DID NOT REACH"
    NEVER_RAN = "NEVER RAN"
    CANNOT_TELL = "CANNOT TELL"

    @property
    def exit_status(self) -> int:
        return list(Verdict).index(self)


_REACHED, _LOST, _NEVER, _UNSURE = Verdict


class Reason(StrEnum):
    """A code is a promise to programs. A reason with no verdict is advice."""

    verdict: Verdict | None
    family: Family
    meaning: str

    def __new__(
        cls, code: str, verdict: Verdict | None = None, family: Family = "run", meaning: str = ""
    ) -> "Reason":
        reason = str.__new__(cls, code)
        reason._value_ = code
        reason.verdict, reason.family, reason.meaning = verdict, family, meaning
        return reason

    # fmt: off
    DELIVERED = "delivered", _REACHED, "run", "All of the hook's text reached the model."
    TOOK_EFFECT = "took-effect", _REACHED, "run", "The harness used the hook's changed input, replaced output or approval."
    NO_EFFECT = "no-effect", _LOST, "run", "The harness ignored the hook's changed input, replaced output or approval."
    ORIGINAL_LEAKS = "original-leaks", _LOST, "run", "The hook took a part out of a tool's output, and the model got that part all the same."
    CRASHED = "crashed", _LOST, "run", "The hook broke before it could answer."
    REASON_LOST = "reason-lost", _LOST, "run", "The hook stopped the action, and gave its reason to the person alone."
    NEVER_SENT = "never-sent", _LOST, "run", "The hook waits for a field, a variable or a tool's name that this harness does not send."
    NOT_STOPPED = "not-stopped", _LOST, "run", "No hook stopped the command that was given with `--as-if`."
    PROMPT_STOPPED = "prompt-stopped", _LOST, "run", "The hook stopped the prompt, so no request was made."
    TURN_ENDED = "turn-ended", _LOST, "run", "The hook ended the turn, so no request followed."
    CROWDED_OUT = "crowded-out", _LOST, "run", "The harness keeps one hook's text on this event, and it was another's."
    TIMED_OUT = "timed-out", _LOST, "run", "The harness ended the hook at its timeout."
    BINARY_OUTPUT = "binary-output", _LOST, "run", "The hook printed binary data, not text."
    FLOODED = "flooded", _LOST, "run", "canary ended the hook after 2 MB of output. CANNOT TELL if all of that arrived."
    ALTERED_BY_HARNESS = "altered-by-harness", _LOST, "run", "The hook works behind canary's recorder, and not with the config as it is. CANNOT TELL where it then does more, not less."
    CANNOT_LAUNCH = "cannot-launch", _NEVER, "run", "The shell could not launch the command, and exited 126 or 127."
    NOT_FIRED = "not-fired", _NEVER, "run", "The moment for the hook came, and the harness did not run it."
    CONFIG_READ = "config-read", _REACHED, "run", "For `worktree`: the hook fired from this place."
    CONFIG_NOT_READ = "config-not-read", _NEVER, "run", "For `worktree`: the hook did not fire from this place."
    SILENT = "silent", _UNSURE, "run", "The hook ran and had nothing to say."
    NOT_EXERCISED = "not-exercised", _UNSURE, "run", "Nothing triggered the hook."
    NOT_FOR_THE_MODEL = "not-for-the-model", _UNSURE, "run", "The hook speaks to the person on purpose."
    STILL_RUNNING = "still-running", _UNSURE, "run", "canary ended the hook after `--hook-timeout`, before the harness would have."
    LEFT_OUT = "left-out", _UNSURE, "run", "The hook failed for want of something that the sandbox or the copy kept from it."
    NO_NETWORK = "no-network", _UNSURE, "run", "The hook, or its runner, failed for want of a network."
    NO_MODEL_TURN = "no-model-turn", _UNSURE, "run", "No request to the model followed the hook."
    UNMEASURED = "unmeasured", _UNSURE, "run", "The table has nothing to predict from."
    UNKNOWN_FILTER = "unknown-filter", _UNSURE, "run", "canary cannot tell whether the command gets past the hook's filter."
    EFFECT_UNSEEN = "effect-unseen", _UNSURE, "run", "The hook changed a part of a tool's input whose effect does not show."
    UNTESTED_GUARD = "untested-guard", _UNSURE, "run", "Whether the command is stopped is up to a guard that was not run, or to a model's judgment."
    NOT_EXAMINED = "not-examined", _UNSURE, "run", "A key, a file or a layer of policy bears on hooks, and canary does not understand or run it."
    NO_HOOKS = "no-hooks", _UNSURE, "run", "There is no hook to verify."

    WRONG_FOLDER = "wrong-folder", _NEVER, "config", "The file is not read from this folder."
    WRONG_CHECKOUT = "wrong-checkout", _NEVER, "config", "The file is in the other checkout of a git worktree."
    WRONG_FILE = "wrong-file", _NEVER, "config", "The harness reads no file of this name."
    OVERRIDDEN = "overridden", _NEVER, "config", "Another file takes the place of these hooks."
    NO_MANIFEST = "no-manifest", _NEVER, "config", "The plugin lacks this harness's manifest."
    PLUGIN_HOOKS = "plugin-hooks", _NEVER, "config", "The harness runs no plugin's hooks."
    MISSING_HOOK_FILE = "missing-hook-file", _NEVER, "config", "A plugin's manifest names a file that is not there."
    INVALID_SYNTAX = "invalid-syntax", _NEVER, "config", "The file does not parse."
    REJECTED_SYNTAX = "rejected-syntax", _NEVER, "config", "The file has a comment, a trailing comma or an encoding that this harness does not accept."
    REPEATED_KEY = "repeated-key", _NEVER, "config", "A key appears twice, so the hooks under the first are lost."
    INVALID_ENTRY = "invalid-entry", _NEVER, "config", "The harness drops a malformed entry."
    VOIDED_FILE = "voided-file", _NEVER, "config", "One bad entry makes the harness drop the whole file."
    UNKNOWN_EVENT = "unknown-event", _NEVER, "config", "The event is misspelt or is another harness's. Advice for a name that may just be new."
    TIMEOUT_UNIT = "timeout-unit", _LOST, "config", "The timeout is in the wrong unit. Advice where the hook may still finish."
    DUPLICATE = "duplicate", None, "config", "The same hook is configured twice."
    DEAD_MATCHER = "dead-matcher", _NEVER, "config", "The matcher matches nothing. Advice where only a part is misspelt, or the name may be new."
    DEAD_FILTER = "dead-filter", _NEVER, "config", "A filter on the tool call is on an event with none."

    SWITCHED_OFF = "switched-off", _NEVER, "switch", "A setting or a variable turns hooks off."
    HOOK_DISABLED = "hook-disabled", _NEVER, "switch", "This one hook is turned off."

    UNTRUSTED_FOLDER = "untrusted-folder", _NEVER, "trust", "The folder is not trusted."
    NOT_APPROVED = "not-approved", _NEVER, "trust", "The hook has no record of approval."
    CHANGED_SINCE_APPROVAL = "changed-since-approval", _NEVER, "trust", "The hook was edited or moved after its approval."

    MISSING_SCRIPT = "missing-script", _NEVER, "command", "The script is not there."
    MISSING_PROGRAM = "missing-program", _NEVER, "command", "The program is not on PATH."
    RELATIVE_PATH = "relative-path", _NEVER, "command", "The path starts from a folder that the hook does not run in."
    UNQUOTED_PATH = "unquoted-path", _NEVER, "command", "The shell splits the path at a space, or its quotes keep it from being expanded. Advice while the folder's name has no space."
    UNSET_VARIABLE = "unset-variable", _NEVER, "command", "The script's path has a variable that this harness never sets. Advice for one in an argument, or one that another environment may set."
    SYNTAX_ERROR = "syntax-error", _NEVER, "command", "The shell or the interpreter cannot parse the command or its script."
    NOT_EXECUTABLE = "not-executable", _NEVER, "command", "The script has no execute bit."
    CRLF_SHEBANG = "crlf-shebang", _NEVER, "command", "The #! line ends in a carriage return."
    MISSING_INTERPRETER = "missing-interpreter", _NEVER, "command", "The #! line names a program that is not there, or a script that needs the line lacks it."

    LOGGED_ONLY = "logged-only", _LOST, "delivery", "Plain text on this stream and event goes to a log."
    WRONG_KEY = "wrong-key", _LOST, "delivery", "The text is under a key that the harness does not read."
    WRONG_EVENT_NAME = "wrong-event-name", _LOST, "delivery", "`hookEventName` is missing, or names another event."
    UNKNOWN_KEYS = "unknown-keys", _LOST, "delivery", "A key that the harness does not know voids the whole answer."
    INVALID_JSON = "invalid-json", _LOST, "delivery", "The output is meant as JSON, and does not parse."
    TEXT_BEFORE_JSON = "text-before-json", _LOST, "delivery", "A line before the JSON turns all of it into plain text."
    WRONG_EXIT_STATUS = "wrong-exit-status", _LOST, "delivery", "The hook fails with a status that neither refuses nor delivers."
    IN_BACKGROUND = "in-background", _LOST, "delivery", "The hook runs in the background, so the harness does not wait for its answer."
    NO_CHANNEL = "no-channel", _LOST, "delivery", "Nothing that a hook prints on this event is sent."
    TRUNCATED = "truncated", _LOST, "delivery", "The text is over the harness's size limit."
    NOT_SENT = "not-sent", _LOST, "delivery", "The table says that this shape does not arrive on this event."

    FAIL_OPEN = "fail-open", None, "style", "A hook that only informs should not stop the action when it fails."
    PROJECT_FOLDER = "project-folder", None, "style", "A relative path breaks once the agent is in another folder."
    VERSIONED_MARKER = "versioned-marker", None, "style", "A hook that a tool installed should carry its name and version, so that it can be replaced."
    DIALECT = "dialect", None, "style", "The answer has keys that are meant for another harness."
    SELF_GATE = "self-gate", None, "style", "A hook for every project should test that it applies to this one."
    SHORT_TEXT = "short-text", None, "style", "Long text costs tokens every time the hook fires."

    CASE_PASSED = "case-passed", _REACHED, "case", "Everything that the case expects came about."
    CASE_FAILED = "case-failed", _LOST, "case", "Something that the case expects did not come about. Where the cause is known, the finding has its code instead."
    CASE_SKIPPED = "case-skipped", _UNSURE, "case", "The harness or the machine lacks something that the case needs."
    CASE_UNDECIDED = "case-undecided", _UNSURE, "case", "The action did not come about even with every hook muted, or the harness failed."
    NO_CASES = "no-cases", _UNSURE, "case", "There is no case to play."

    GAP = "gap", _LOST, "guard", "A guard stops an action, and the same act gets through by another road."
    NO_GAP = "no-gap", _REACHED, "guard", "No road that was tried gets past the guard."
    ROAD_UNDECIDED = "road-undecided", _UNSURE, "guard", "No road got past the guard, but on some a launch showed nothing."
    REPLAYED = "replayed", _REACHED, "guard", "The calls of past sessions were put to the guard."
    NO_RULE = "no-rule", _UNSURE, "guard", "The guard could not be made to refuse, or there was nothing to try."

    SOURCE_WHOLE = "source-whole", _REACHED, "context", "All of the text was in a request."
    SOURCE_REPEATS = "source-repeats", _REACHED, "context", "The file is not sent, and another one brings all of its words."
    SOURCE_CUT = "source-cut", _LOST, "context", "Only a part of the text was in a request."
    SOURCE_ABSENT = "source-absent", _LOST, "context", "The harness looks for this file, and its text was in no request."
    DEAD_IMPORT = "dead-import", _LOST, "context", "An import names a file that does not exist."
    NO_INSTRUCTIONS = "no-instructions", _LOST, "context", "A harness that you named reads none of the project's instructions."
    SOURCE_UNREAD = "source-unread", None, "context", "The file is another harness's, or gives way to another file."
    SOURCE_HELD_BACK = "source-held-back", None, "context", "The file's front matter keeps it from the model."
    SOURCE_UNTRIED = "source-untried", _UNSURE, "context", "The text comes on a condition that canary could not bring about."
    NO_SOURCES = "no-sources", _UNSURE, "context", "Nothing that is written for the model was found."
    TEXT_SENT = "text-sent", _REACHED, "context", "The sentence of `--text` was in a request."
    TEXT_NOT_SENT = "text-not-sent", _LOST, "context", "The sentence of `--text` was in no request."

    PORTED = "ported", _REACHED, "port", "The hook does the same on the target as on the source."
    ALREADY_RUNS = "already-runs", _REACHED, "port", "The target already runs the hook, and it does the same there."
    PARTLY_PORTED = "partly-ported", _UNSURE, "port", "The hook did the same on all that could be tried, and a part of it could not be."
    PORT_DIFFERS = "port-differs", _LOST, "port", "On the target, the hook says, stops or changes something else."
    PORT_UNDECIDED = "port-undecided", _UNSURE, "port", "No launch showed what the hook does, on the source or on the target."
    CANNOT_SAY = "cannot-say", _LOST, "port", "On the target, this event cannot carry the hook's note or its refusal."
    NO_EQUIVALENT = "no-equivalent", _NEVER, "port", "The target lacks the hook's event, tool, filter or kind, or a file to put it in."
    READS_TRANSCRIPT = "reads-transcript", _NEVER, "port", "The hook reads the transcript, whose format is the source's own."
    BROKEN_AT_SOURCE = "broken-at-source", _NEVER, "port", "The hook does not work on the source."
    STALE_PORT = "stale-port", _UNSURE, "port", "For `doctor` and `verify`: the source's hooks have changed since they were ported."

    CONTROL_FAILED = "control-failed", _UNSURE, "launch", "The prompt was not on the wire, or a sentinel that nobody printed was."
    HARNESS_FAILED = "harness-failed", _UNSURE, "launch", "The harness crashed or hung."
    LAUNCH_FAILED = "launch-failed", _UNSURE, "launch", "The harness would not start."
    NOT_INSTALLED = "not-installed", _UNSURE, "launch", "The harness is not on PATH."
    CANNOT_DRIVE = "cannot-drive", _UNSURE, "launch", "canary has no way to launch this harness."
    NO_GIT = "no-git", _UNSURE, "launch", "git is missing, or failed in the scratch project."
    NO_SANDBOX = "no-sandbox", _UNSURE, "launch", "No sandbox passed its proof, so no hook was run."
    NO_ROOM = "no-room", _UNSURE, "launch", "The temporary folder is full."
    NO_NPM = "no-npm", _UNSURE, "launch", "npm is not on PATH, so no release can be fetched."
    NO_SUCH_VERSION = "no-such-version", _UNSURE, "launch", "The registry has no such release."
    FETCH_FAILED = "fetch-failed", _UNSURE, "launch", "The release could not be fetched."

    ALREADY_SENT = "already-sent", _REACHED, "transcript", "The text was left out only because the conversation already held it."
    ABSENT = "absent", _LOST, "transcript", "The text is nowhere in a transcript that records what hooks inject."
    NEXT_PROMPT_ONLY = "next-prompt-only", _LOST, "transcript", "The turn ended, and the text waits for a prompt that has not come."
    OTHER_ROAD = "other-road", _LOST, "transcript", "The text came by a tool's output, a paste, a title or a summary. CANNOT TELL unless the run was recorded and the release measured."
    NO_RUN_RECORDED = "no-run-recorded", _NEVER, "transcript", "The config was not read, the event did not fire, or the state could not be written."
    UNKNOWN_KEY = "unknown-key", _UNSURE, "transcript", "The text is under a key that canary does not know. The fix teaches it."
    UNKNOWN_ROAD = "unknown-road", _UNSURE, "transcript", "The text is in a copy of a request, with no record of a hook putting it there."
    UNKNOWN_FORMAT = "unknown-format", _UNSURE, "transcript", "The release was not measured, and the transcript shows no sign of the known format."
    UNSTRUCTURED = "unstructured", _UNSURE, "transcript", "The text is not in a JSON record."
    UNREADABLE = "unreadable", _UNSURE, "transcript", "A file cannot be read. For `audit`, also a damaged line that may have been the delivery."
    DAMAGED_LINE = "damaged-line", _UNSURE, "transcript", "A line that cannot be read may have shown a delivery."
    OUTPUT_STREAM = "output-stream", _UNSURE, "transcript", "The file is a harness's JSON output, and its session's transcript is not at hand."
    OTHER_SESSION = "other-session", _UNSURE, "transcript", "The hook ran in another session than this file's."
    NO_TRANSCRIPT = "no-transcript", _UNSURE, "transcript", "The transcript of the hook's session is not at hand."
    NOT_RECORDED = "not-recorded", _UNSURE, "transcript", "This harness, release or event does not record what it injects."
    TEXT_ABSENT = "text-absent", _UNSURE, "transcript", "The `--text` is nowhere, and nothing shows that a hook printed it."
    BAD_FLAGS = "bad-flags", _UNSURE, "transcript", "`emit` was given flags that it could not use, and printed nothing."
    HARNESS_UNKNOWN = "harness-unknown", _UNSURE, "transcript", "`emit` did not recognise the harness, and printed nothing."
    CANCELLED = "cancelled", _UNSURE, "transcript", "The hook was killed, perhaps by the person."
    NO_REASON = "no-reason", _UNSURE, "transcript", "The hook refused, and the model got the harness's stand-in for a reason. The transcript does not show whether the hook gave one."
    OWN_LINE = "own-line", _UNSURE, "transcript", "The hook is one of canary's own, which try shapes that get lost on purpose."
    NO_HOOK_RECORDS = "no-hook-records", _UNSURE, "transcript", "No run shows. That is not NEVER RAN, since a quiet hook may leave no record."

    CURRENT = "current", _UNSURE, "install", "This canary would write the same line."
    STALE = "stale", _UNSURE, "install", "The line's form is older, or canary has moved, or the line should now be quiet."
    EDITED = "edited", _UNSURE, "install", "The line was changed by hand, so its checksum does not fit."
    MISSING = "missing", _UNSURE, "install", "A core event has no line."
    # fmt: on
