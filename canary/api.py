"""The Python API. docs/reference/python.md describes it; no other module is a promise."""

from canary.base.errors import CanaryError
from canary.core.findings import Finding, Report
from canary.core.reasons import Verdict
from canary.probe.survey import probe
from canary.transcripts.check import check
from canary.verify.testing import test
from canary.verify.verify import verify

__all__ = ["CanaryError", "Finding", "Report", "Verdict", "check", "probe", "test", "verify"]
