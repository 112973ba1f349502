"""Prints what `verify` is about to run, and what it found: faults first, and each fix once."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from canary.base.wording import count, shortened
from canary.config.kinds import described
from canary.core.findings import WORST_FIRST, Finding
from canary.core.reasons import Reason, Verdict
from canary.report.cases import case_tally, release_of, show_case
from canary.report.runs import changed_files, contacts_of, show_in_full, words_of
from canary.report.terminal import Advice, headline, say, show_finding, show_notes
from canary.scenarios.case import last_step
from canary.session.needs import fetchers_of
from canary.verify.inspection import Inspection
from canary.verify.reports import VerifyReport

_UNPROVED = {
    "failed": "failed",
    "silent": "never spoke",
    "unknown": "could not be judged",
    "predicted": "only predicted",
    "excused": "not for the model",
}
_ELSEWHERE = ("subagent", "summary")
_QUOTE_WIDTH = 40


def show_commands(inspections: list[Inspection], *, dead_too: bool = False) -> None:
    """A repair can bring to life a hook that would not run as it is."""
    lines: dict[str, list[str]] = {}
    for each in inspections:
        listed = lines.setdefault(f"{each.setup.harness.name} hooks:", [])
        listed += [
            f"{h.event}  {each.setup.spell(h.source.path)}  {described(h)}"
            for h in (each.setup.hooks if dead_too else each.to_run)
        ]
        actions = (step.action for case in each.cases for step in case.steps)
        lines.setdefault("Cases with run = true:", []).extend(a.text for a in actions if a.run)
    for title in sorted(
        (title for title in lines if lines[title]), key=lambda t: "hooks:" not in t
    ):
        say(title, err=True)
        for line in dict.fromkeys(lines[title]):
            say(" " + line.replace("\n", "\\n"), 1, err=True)
    where = _confinement(inspections)
    say(f"These commands will really run, several times, with your environment. {where}", err=True)


def _confinement(inspections: list[Inspection]) -> str:
    if (sandbox := inspections[0].sandbox).kind == "none":
        return (
            "There is NO SANDBOX: they start in a copy of the project, they have the network, and "
            "whatever they write or send elsewhere, as in your home, stays."
        )
    if not sandbox.offline:
        searches = any(each.options.search and not each.as_if for each in inspections)
        return (
            "A sandbox throws their writes away. The network is ON, so what they send is real."
            + (" The search runs them many more times, with no network." if searches else "")
        )
    used = {n: None for e in inspections for hook in e.to_run for n in fetchers_of(e.setup, hook)}
    fetching = (
        f"\nA hook that uses {' or '.join(used)} works only if its packages are installed or "
        "cached. Run it once yourself, or add --online."
    )
    return "A sandbox throws their writes away, and keeps the network off." + (
        fetching if used else ""
    )


def show_verify(report: VerifyReport, *, in_full: bool = False) -> None:
    counted = report.findings if report.counted is None else report.counted
    faults = sorted(filter(_needs_a_look, counted), key=lambda f: WORST_FIRST.index(f.verdict))
    advice = Advice()
    for finding in faults:
        if "case" in finding.extra:
            show_case(finding, advice, in_full=in_full)
        else:
            _show_fault(finding, advice, in_full=in_full)
    rest = [finding for finding in counted if not _needs_a_look(finding)]
    for release in dict.fromkeys(map(release_of, rest)):
        say(release)
        for finding in (each for each in rest if release_of(each) == release):
            _show_line(finding)
            if in_full:
                show_in_full(finding.extra, 2)
        say()
    _fold([finding for finding in report.findings if finding not in counted])
    _show_plugins(report.plugins)
    show_notes(report)
    _show_summary(report)


def _needs_a_look(finding: Finding) -> bool:
    plain = finding.minor or finding.verdict == Verdict.REACHED
    return not plain or bool(finding.extra.get("warnings"))


def _show_fault(finding: Finding, advice: Advice, *, in_full: bool) -> None:
    command = finding.extra.get("name")
    labels = (release_of(finding), finding.event, finding.where, command)
    show_finding(finding, *labels, fix=False, place=False)
    if trigger := _trigger(finding):
        say(f" On: {trigger}", 1)
    if finding.verdict != Verdict.NEVER_RAN and (text := words_of(finding.extra)):
        say(f" It said: {shortened(text)}", 1)
    if files := changed_files(finding.extra):
        say(f"It tried to change: {files}", 2)
    if contacts := contacts_of(finding.extra):
        say(f"It tried to reach: {contacts}", 2)
    if in_full:
        show_in_full(finding.extra, 2)
    advice.give(finding)
    say()


def _show_line(finding: Finding) -> None:
    text, files = words_of(finding.extra), changed_files(finding.extra)
    facts = [f'"{shortened(text, _QUOTE_WIDTH)}"' if text else None]
    facts += [finding.reason.replace("-", " ") if finding.minor else None]
    if finding.reason != Reason.SILENT:
        facts.append((trigger := _trigger(finding)) and f"on {trigger}")
    facts += ["took effect" if finding.reason == Reason.TOOK_EFFECT else None]
    facts += [f"in the {c}" if (c := finding.extra.get("conversation")) in _ELSEWHERE else None]
    facts += ["blocked" if finding.blocked else None, files and f"tried to change {files}"]
    facts += [(contacts := contacts_of(finding.extra)) and f"tried to reach {contacts}"]
    command = finding.extra.get("name")
    weak = "(predicted)" if finding.evidence != "wire" else None
    headline(
        finding.verdict, finding.event, finding.where, command, ", ".join(filter(None, facts)), weak
    )
    is_passed_over = finding.extra.get("unrun") or finding.reason == Reason.NOT_EXAMINED
    for line in [finding.detail] if is_passed_over else finding.extra.get("notes", ()):
        say(line, 2)


def _trigger(finding: Finding) -> str | None:
    return _spelled(finding.extra.get("trigger"))


def _spelled(trigger: Mapping[str, Any] | None) -> str | None:
    trigger = trigger or {"": ""}
    kind, value = next(iter(last_step(trigger).items()))
    state = [name for name in trigger.get("files", ()) if name != value]
    state += [f"{check} failing" for check in trigger.get("failing", ())]
    state += [
        *trigger.get("env", ()),
        *([f"the branch {trigger.get('branch')}"] if "branch" in trigger else []),
    ]
    action = shortened(kind if value is True else f"{kind} {value}", _QUOTE_WIDTH)
    if earlier := trigger.get("step", [])[:-1]:
        first = " ".join(str(part) for part in next(iter(earlier[0].items())) if part is not True)
        steps = shortened(first, _QUOTE_WIDTH) if len(earlier) == 1 else count(len(earlier), "step")
        action += f" after {steps}"
    return f"{action} with {shortened(', '.join(state), _QUOTE_WIDTH)}" if state else action or None


def _show_plugins(plugins: list[dict[str, Any]]) -> None:
    for plugin in plugins:
        adds = [f"{count(size, 'character')} on {event}" for event, size in plugin["adds"].items()]
        facts = {"adds": ", ".join(adds)}
        for verb in ("refuses", "approves"):
            actions = (_spelled(each["trigger"]) or f"on {each['event']}" for each in plugin[verb])
            facts[verb] = ", ".join(dict.fromkeys(actions))
        facts["writes"] = changed_files({"runs": [{"changed": plugin["writes"]}]})
        facts["tries to reach"] = contacts_of(plugin)
        told = "; ".join(f"{verb} {what}" for verb, what in facts.items() if what)
        proved = (
            f"{plugin['proved']} of {count(plugin['hooks'], 'hook')} proved on {plugin['harness']}"
        )
        say(f"{plugin['name']} ({proved}): {told or 'nothing was seen'}.")
    if plugins:
        say()


def _fold(imported: list[Finding]) -> None:
    for release in dict.fromkeys(map(release_of, imported)):
        tally = Counter(
            f.reason if f.minor else f.verdict for f in imported if release_of(f) == release
        )
        found = ", ".join(f"{number} {what}" for what, number in tally.items())
        say(f"{release} also reads these files: {found}.")


def _qualifier(report: VerifyReport) -> str:
    """A bare REACHED would read as an all-clear, and a bare CANNOT TELL as a failure."""
    if report.verdict == Verdict.REACHED and report.falls_short:
        return ", for what was proved"
    return ", since nothing was sent" if not report.exit_status and report.nothing_was_sent else ""


def _show_summary(report: VerifyReport) -> None:
    if report.cases:
        say(case_tally(report.cases))
    if any(f.extra.get("cut_off") and f.extra["proof"] == "silent" for f in report.hooks):
        say("A hook that tried the network may speak once it has it: add --online.")
    causes = (f.extra.get("silence") for f in report.hooks if f.extra["proof"] == "silent")
    if any(each not in ("no-line", "no-channel") for each in causes):
        say("To prove a hook that never spoke, give it a [[case]] in .canary.toml.")
    say(f"Overall: {report.verdict}{_qualifier(report)}")
    if report.hooks:
        say(proof_tally(report))


def proof_tally(report: VerifyReport) -> str:
    tally = Counter(report.proof["proof"])
    unproved = [f"{tally[key]} {words}" for key, words in _UNPROVED.items() if tally[key]]
    return (
        "; ".join([f"{tally['proved']} of {count(tally.total(), 'hook')} proved", *unproved]) + "."
    )
