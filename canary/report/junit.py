"""The results of cases as JUnit XML, with one suite for each harness."""

from pathlib import Path
from xml.etree import ElementTree

from canary.config.gathering_secrets import secrets_around
from canary.core.findings import Finding, Report
from canary.report.cases import account, release_of, result_of
from canary.report.hiding import hide_in, without_secrets
from canary.report.terminal import printable

_TAGS = {"FAILED": "failure", "undecided": "error", "skipped": "skipped"}
_COUNTS = {"failures": "FAILED", "errors": "undecided", "skipped": "skipped"}


def in_words(finding: Finding) -> str:
    """For pytest, whose own reports are kept as well."""
    return _in_words(hide_in(finding, secrets_around(Path(), [finding])))


def _in_words(finding: Finding) -> str:
    return printable("\n".join(filter(None, [finding.detail, *account(finding), finding.fix])))


def junit(report: Report, seconds: float) -> bytes:
    """Cases share launches, so only the whole run has a time. Some readers need one everywhere."""
    report = without_secrets(report, secrets_around(Path(), report.findings))
    top = ElementTree.Element("testsuites", _counts(report.findings), name="canary")
    top.set("time", f"{seconds:.3f}")
    for release in dict.fromkeys(map(release_of, report.findings)):
        own = [each for each in report.findings if release_of(each) == release]
        suite = ElementTree.SubElement(top, "testsuite", _counts(own), name=release or "canary")
        suite.set("time", "0")
        for finding in own:
            facts = {"name": finding.extra.get("case", finding.reason), "classname": release}
            facts |= {key: finding.extra[key] for key in ("file", "line") if key in finding.extra}
            case = ElementTree.SubElement(
                suite, "testcase", {k: printable(str(v)) for k, v in facts.items()}, time="0"
            )
            if tag := _TAGS.get(result_of(finding)):
                text = _in_words(finding)
                ElementTree.SubElement(
                    case, tag, message=text.split("\n")[0], type=str(finding.reason)
                ).text = text
    ElementTree.indent(top)
    return bytes(ElementTree.tostring(top, "utf-8", xml_declaration=True)) + b"\n"


def _counts(findings: list[Finding]) -> dict[str, str]:
    results = list(map(result_of, findings))
    return {"tests": str(len(results))} | {k: str(results.count(v)) for k, v in _COUNTS.items()}
