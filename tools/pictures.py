"""Makes the README's pictures from real runs: `make pictures`."""

import os
import pty
import shutil
import subprocess
import sys
import tempfile
from base64 import b64decode
from contextlib import suppress
from io import StringIO
from pathlib import Path

from rich.console import Console
from rich.text import Text
from selenium import webdriver

from canary.registry.lookup import Registry
from canary.session.programs import resolve, targets
from tools.record import ROOT

PICTURES = ROOT / "docs/pictures"
COLUMNS = 108
_BROWSER_FLAGS = (
    *("--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"),
    *("--window-size=1400,3200", "--disable-lcd-text"),
)
# rich's own template has the reader's browser fetch a font.
_SVG = """\
<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg" role="img">
<style>
.{unique_id}-matrix {{ font: {char_height}px Menlo, Consolas, "DejaVu Sans Mono", monospace; }}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})" class="{unique_id}-matrix">{matrix}</g>
</svg>
"""


def on_a_terminal(command: list[str], folder: Path, env: dict[str, str]) -> str:
    """What it prints on stdout, in colour."""
    ours, theirs = pty.openpty()
    with subprocess.Popen(command, cwd=folder, env=env, stdout=theirs, stdin=subprocess.DEVNULL):
        os.close(theirs)
        printed = b""
        with suppress(OSError):  # how Linux says that the other end was closed
            while more := os.read(ours, 1 << 16):
                printed += more
    os.close(ours)
    return printed.decode().replace("\r\n", "\n")


def draw_a_run(home: Path, env: dict[str, str]) -> None:
    command = ["canary", "verify", "--yes"]
    project = shutil.copytree(ROOT / "examples/three-hooks", home / "project")
    printed = on_a_terminal(command, project, env)
    if "1 of 3 hooks proved" not in printed or "(predicted)" in printed or str(home) in printed:
        sys.exit(f"This is not the run to show:\n{printed}")
    console = Console(record=True, width=COLUMNS, file=StringIO())
    console.print(Text(f"$ {' '.join(command)}", style="bold"))
    console.print(Text.from_ansi(printed.rstrip()))
    svg = console.export_svg(title="", code_format=_SVG, unique_id="run")
    (PICTURES / "verify.svg").write_text(svg)


def photograph_the_table(home: Path, env: dict[str, str]) -> None:
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        sys.exit("The picture of the table needs chromium and chromedriver on PATH.")
    page = home / "table.html"
    subprocess.run(["canary", "table", "--format", "html", "--output", page], env=env, check=True)
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in _BROWSER_FLAGS:
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver, env=env)) as browser:
        browser.get(page.as_uri())
        browser.execute_script("document.getElementById('blocks').style.padding = '0 1em 1em'")
        area = browser.find_element("id", "blocks").rect | {"scale": 1}
        # WebP takes a third of the room that PNG does.
        wanted = {"format": "webp", "quality": 70, "clip": area}
        taken = browser.execute_cdp_cmd("Page.captureScreenshot", wanted)
    (PICTURES / "table.webp").write_bytes(b64decode(taken["data"]))


def main() -> None:
    program = resolve(targets(["claude-code@pinned"], Registry(shipped_only=True))[0])
    PICTURES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        (programs := Path(folder, "bin")).mkdir()
        (programs / program.harness.programs[0]).symlink_to(program.path)
        (programs / "canary").symlink_to(Path(sys.executable).with_name("canary"))
        (home := Path(folder, "home")).mkdir()
        env = {"HOME": str(home), "PATH": f"{programs}:{os.defpath}", "LANG": "C.UTF-8"}
        env |= {"COLUMNS": str(COLUMNS)}
        draw_a_run(home, env)
        photograph_the_table(home, env)


if __name__ == "__main__":
    main()
