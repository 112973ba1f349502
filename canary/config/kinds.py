"""Tells the kinds of hook apart, and says which of them canary will not run."""

import ipaddress
from fnmatch import fnmatchcase
from typing import Literal
from urllib.parse import urlsplit

from canary.config.mods import registration_of, streams
from canary.config.modules import PACKAGE, ModuleSource
from canary.config.setup import ConfiguredHook, Setup
from canary.core.trees import text_of
from canary.registry.kinds import load_kinds

Kind = Literal["command", "http", "judged", "function"]


def kind_of(hook: ConfiguredHook) -> Kind | None:
    """None for one that canary has no way to run."""
    if hook.command is not None:
        return "command"
    if isinstance(hook.source, ModuleSource):
        return "function"
    kinds, handler = load_kinds(hook.harness.id), hook.handler
    if handler.get("type") == "http" and kinds.http and isinstance(handler.get("url"), str):
        return "http"
    asks = isinstance(handler.get("prompt"), str) and handler["prompt"]
    return "judged" if asks and handler.get("type") in kinds.judged.types else None


def described(hook: ConfiguredHook) -> str:
    """Its command, or what stands for one. An address loses the parts that may be secret."""
    handler = hook.handler
    if hook.command is not None:
        return hook.command
    if isinstance(hook.source, ModuleSource):
        found = registration_of(hook)
        matcher = " ".join(text_of(found and found.matcher).split())
        return f"code in {hook.source.path.name} {matcher}".strip()
    if handler.get("type") == "http":
        scheme, _, rest = str(handler.get("url")).partition("?")[0].partition("://")
        host, slash, path = rest.partition("/")
        local = slash + path if _is_loopback(str(handler.get("url"))) else ""
        return f"POST {scheme}://{host.rpartition('@')[2]}{local}"
    about = (handler[key] for key in ("prompt", "package", "tool") if key in handler)
    return f"{handler.get('type')}: {next(about, '')}"


def is_named_by(hook: ConfiguredHook, text: str) -> bool:
    """Whether the text is in its event, its name or its command, in any case of letters."""
    words = (hook.event, hook.handler.get("name", ""), described(hook), *(hook.arguments or ()))
    return bool(text.strip()) and text.lower() in " ".join(map(str, words)).lower()


def why_not_run(setup: Setup, hook: ConfiguredHook, *, offline: bool) -> str | None:
    """For a hook that is no command."""
    kind, stated = kind_of(hook), hook.handler.get("type")
    if stated == PACKAGE:
        return "It is a package, which canary does not install."
    if kind is None:
        return f"canary cannot run a hook of the type {stated} on {hook.harness.name}."
    if streams(hook):
        return "It streams, and canary cannot record such a hook."
    if kind != "http":
        return None
    url, rule = hook.handler["url"], load_kinds(hook.harness.id).http
    if not _is_loopback(url):
        return "Its address is not on loopback, and a sandbox cannot undo a request."
    if "$" in url:
        return "Its address holds a variable, which only the harness can fill in."
    for key in rule.url_lists if rule else ():
        stating = (source.document.get(tuple(key.split("."))) for source in setup.settings())
        lists = [each for each in stating if isinstance(each, list)]
        if lists and not any(fnmatchcase(url, str(each)) for listed in lists for each in listed):
            return f"{key} does not list its address."
    return "Its server can be reached only with --online." if offline else None


def _is_loopback(url: str) -> bool:
    try:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or parts.port == 0 or "\\" in parts.netloc:
            return False
        host = parts.hostname or ""
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
