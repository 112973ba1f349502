"""`canary audit` on months of sessions, against the same tally in jq."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator

from tools.bench import corpus
from tools.bench.setting import Setting, Skipped
from tools.bench.timing import Command, Result, growth, side_by_side

# Runs, time and context for each hook and event, streamed. It pairs no run with its delivery and
# looks for no copies, so jq has less to do than audit.
TALLY = r"""
def runs:
  if .attachment.type == "hook_success" then .attachment
    | {hook: "\(.hookEvent) \(.command)", ms: .durationMs, size: (.stdout | length)}
  elif .subtype == "stop_hook_summary" then .hookInfos[]
    | {hook: "Stop \(.command)", ms: .durationMs, size: 0}
  elif (.toolUseResult and .message.content[0].is_error) then .message.content[0].content
    | capture("^PreToolUse:\\S+ hook error: \\[(?<command>.+?)\\]: (?<text>.*)")
    | {hook: "PreToolUse \(.command)", ms: 0, size: (.text | length)}
  else empty end;
reduce (inputs | runs) as $run ({};
  .[$run.hook] |= {runs: (.runs + 1), ms: (.ms + $run.ms), size: (.size + $run.size)})
"""


def audit(setting: Setting) -> Iterator[Result]:
    if not (jq := shutil.which("jq")):
        raise Skipped("jq is not on PATH")
    large = corpus.build(setting.corpora, 1000, 2000)
    small = corpus.build(setting.corpora, 100, 200)
    lost = large.runs["./hooks/lint.sh"]
    _require_true_counts(small)
    ours, theirs, smaller = side_by_side(
        _audit(large),
        Command([jq, "-cn", TALLY, *large.files], prints=f'lint.sh":{{"runs":{lost},'),
        _audit(small),
        rounds=5,
    )
    work = "`audit` on 1 GB in 2,000 files"
    yield Result(work, "the same tally in jq", ours, theirs, 0.2, megabytes=100)
    yield growth("`audit`", ours, smaller)


def _audit(sessions: corpus.Corpus) -> Command:
    lost = sessions.runs["./hooks/lint.sh"]
    headline = f"lint.sh: {lost:,} of {lost:,} outputs went to the log"
    env = os.environ | {"HOME": str(sessions.home)}
    return Command(["canary", "audit", "--all"], 1, headline, env=env)


def _require_true_counts(sessions: corpus.Corpus) -> None:
    done = subprocess.run(["canary", "audit", "--json", sessions.home], capture_output=True)
    counted = {each["command"]: each["runs"] for each in json.loads(done.stdout)["findings"]}
    if counted != sessions.runs:
        raise SystemExit(f"audit counted {counted}; the corpus has {sessions.runs}.")
