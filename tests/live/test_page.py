"""The HTML table in headless Chromium."""

import json
import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

from canary.report.table.publish import render
from tests.conftest import IN_CI
from tests.test_table import CELL, keep_own

pytestmark = pytest.mark.live
CHROMIUM, DRIVER, PATH = shutil.which("chromium"), shutil.which("chromedriver"), os.defpath


@pytest.fixture
def page(tmp_path, home, monkeypatch):
    if not (CHROMIUM and DRIVER):
        (pytest.fail if IN_CI else pytest.skip)(
            "MISSING BROWSER: install chromium and chromium-driver."
        )
    keep_own(home, version="0.0.1", cells=[CELL | {"event": "</script><img src=x id=injected>"}])
    (tmp_path / "page.html").write_text(render("html"))
    options = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    for flag in ("--headless", "--no-sandbox", "--disable-background-networking"):
        options.add_argument(flag)
    service = webdriver.ChromeService(DRIVER, env={"PATH": PATH, "HOME": str(home)})
    with webdriver.Chrome(options, service) as browser:
        browser.get((tmp_path / "page.html").as_uri())
        yield browser


def test_the_page_answers_filters_and_opens_evidence(page):
    def find(selector):
        return page.find_element("css selector", selector)

    def choose(**menus):
        for name, value in menus.items():
            Select(find(f"#{name}")).select_by_value(value)

    choose(harness="copilot-cli", event="postToolUse")
    assert json.loads(find("#answer pre").text) == {"additionalContext": "..."}
    find("#answer .copy").click()
    WebDriverWait(page, 10).until(lambda _: find("#answer .copy").text == "Copied")

    choose(harness="cursor", event="stop")
    assert "Documented, not measured" in find("#answer").text
    styles = {
        find(f"#overview .{kind}").value_of_css_property("border-style")
        for kind in ("measured", "documented", "unmeasured")
    }
    assert len(styles) == 3

    choose(harness="codex", mode="interactive", shape="dual-deny")
    assert "PermissionRequest" in find("#cells").text
    assert len(page.find_elements("css selector", "#cells tbody tr")) == 1
    cell = page.find_elements("css selector", "#cells button")[2]
    cell.send_keys(Keys.ENTER)
    assert (
        "codex@0.177.3 --event PreToolUse --shape dual-deny --scenario interactive"
        in find("dialog").text
    )
    page.switch_to.active_element.send_keys(Keys.ESCAPE)
    assert (find("dialog").is_displayed(), page.switch_to.active_element) == (False, cell)
    assert "2.1.163: yes, continues" in find("#changes").text

    choose(version="0.0.1", shape="all")
    assert "<img src=x" in find("#cells").text
    assert page.find_elements("id", "injected") == []

    light = find("body").value_of_css_property("background-color")
    dark = {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}
    page.execute_cdp_cmd("Emulation.setEmulatedMedia", dark)
    assert find("body").value_of_css_property("background-color") != light
    phone = {"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": True}
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    assert page.execute_script("return document.documentElement.scrollWidth") <= 360
    assert page.get_log("browser") == []
