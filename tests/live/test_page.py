"""The HTML table in headless Chromium. One browser serves every test."""

import json
import os
import re
import shutil
from unittest import mock
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

from canary.registry.lookup import Registry
from canary.registry.rulebook import load_rulebook
from canary.report.table.publish import Selection, render
from tests.conftest import IN_CI
from tests.test_table import CELL, keep_own

pytestmark = pytest.mark.live
CHROMIUM, DRIVER = shutil.which("chromium"), shutil.which("chromedriver")
HOSTILE = "</script><img src=x id=injected>&a=#"
REASON = f"Nothing makes it fire {HOSTILE}."
HARNESSES = Registry(shipped_only=True).harnesses
CODEX = {"harness": "codex", "version": "0.177.3", "event": "PreToolUse"}
DUAL_DENY = CODEX | {"shape": "dual-deny", "scenario": "basic", "open": "wire"}


class Page:
    def __init__(self, browser, url):
        self.browser, self.url = browser, url

    def load(self, **state):
        """As someone who was sent the link: with nothing left of an earlier view."""
        self.browser.get("about:blank")
        self.browser.get(self.url + (f"#{urlencode(state)}" if state else ""))

    def visit(self, **state):
        """The same by a change of address, which is quicker."""
        self.browser.get(f"{self.url}#{urlencode(state)}")

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def text(self, selector):
        """What is shown. Selenium's own `text` is slow on a large table."""
        script = """
            const node = document.querySelector(arguments[0]);
            return node.checkVisibility() ? node.innerText : "";
        """
        return self.browser.execute_script(script, selector).strip()

    def named(self, within, start):
        return self.find(f'{within} a[aria-label^="{start}"]')

    def choose(self, **menus):
        for name, value in menus.items():
            Select(self.find(f"#{name}")).select_by_value(value)

    def value(self, menu):
        return self.find(f"#{menu}").get_property("value")

    def address(self):
        return dict(parse_qsl(urlsplit(self.browser.current_url).fragment))

    def press(self, key):
        self.browser.switch_to.active_element.send_keys(key)
        return self.browser.switch_to.active_element

    def until(self, condition):
        WebDriverWait(self.browser, 30, 0.05).until(lambda _: condition())

    def size(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 500}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)


@pytest.fixture(scope="module")
def shared_page(tmp_path_factory):
    if not (CHROMIUM and DRIVER):
        (pytest.fail if IN_CI else pytest.skip)(
            "MISSING BROWSER: install chromium and chromium-driver."
        )
    home = tmp_path_factory.mktemp("page")
    keep_own(home, version="0.0.1", cells=[CELL | {"event": HOSTILE}])
    (home / ".config/hook-canary/harnesses/codex/harness.toml").write_text(
        f"format = 1\n[events.Constructed]\nunmeasured = {json.dumps(REASON)}\n"
    )
    options = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    for flag in ("--headless", "--no-sandbox", "--disable-background-networking", "--disable-gpu"):
        options.add_argument(flag)
    environment = {"PATH": os.defpath, "HOME": str(home)}
    with mock.patch.dict(os.environ, environment, clear=True):
        (home / "page.html").write_text(render("html"), encoding="utf-8")
        browser = webdriver.Chrome(options, webdriver.ChromeService(DRIVER, env=environment))
    with browser:
        yield Page(browser, (home / "page.html").as_uri())


@pytest.fixture
def page(shared_page):
    shared_page.size(1280, 500)
    shared_page.visit(**CODEX)
    yield shared_page
    # A script's error shows here, and so does a request that the page's policy refused.
    assert shared_page.browser.get_log("browser") == []


def look(element):
    return tuple(map(element.value_of_css_property, ("background-color", "border-style", "--sign")))


def test_one_view_says_what_blocks_the_call_on_every_harness(page):
    rows = page.all("#guards tbody th")
    assert len(rows) == len(page.all("#harness option"))
    assert page.named("#guards", "Codex 0.177.3, PreToolUse, dual-deny").text == "call runs"
    assert page.named("#guards", "Codex 0.177.3, PreToolUse, deny").text == "blocks"
    assert page.named("#guards", "Factory Droid 0.215.0, PreToolUse, exit-1").text == "call runs"
    page.named("#guards", "Copilot CLI 1.0.102, preToolUse, blocking").click()
    assert json.loads(page.text("#blocking pre"))["permissionDecision"] == "deny"


def test_a_cell_looks_like_what_became_of_the_call(page):
    page.visit(harness="droid", version="0.215.0", event="PreToolUse")
    delivers = page.named("#cells", "Factory Droid 0.215.0, PreToolUse, exit-1, basic")
    assert delivers.text == "yes, blocks nothing"
    no_guard = look(delivers)
    guard = look(page.named("#cells", "Factory Droid 0.215.0, PreToolUse, deny, basic"))
    page.visit(harness="copilot-cli", version="1.0.102", event="preToolUse")
    stops, runs = (
        page.named("#cells", f"Copilot CLI 1.0.102, preToolUse, {shape}, basic")
        for shape in ("exit-2", "deny")
    )
    assert (stops.text, runs.text) == ("no, stops", "no, runs")
    assert (look(stops), look(runs)) == (guard, no_guard)
    assert len({guard[0], no_guard[0], look(page.find("#cells .arrives"))[0]}) == 3


@pytest.mark.parametrize("harness", [("cursor", "preToolUse"), ("antigravity", "PreToolUse")])
def test_a_documented_denial_warns_that_it_stops_the_tool(page, harness):
    page.visit(harness=harness[0], event=harness[1])
    assert "Documented, not measured" in page.text("#answer")
    assert page.text("#blocking .warning") == "This stops the tool call."
    assert page.all("#context pre") == []


def test_a_cell_has_a_link_that_shows_the_same_to_whoever_gets_it(page):
    page.visit(harness="cursor")
    page.named("#guards", "Codex 0.177.3, PreToolUse, dual-deny").click()
    seen = page.text("dialog")
    assert page.address() == DUAL_DENY
    assert "canary probe codex@0.177.3 --event PreToolUse --shape dual-deny" in seen
    assert page.browser.current_url in seen
    page.load(**DUAL_DENY)
    assert page.text("dialog") == seen
    page.find("#close").click()
    page.until(lambda: page.address() == CODEX)
    assert page.text("#answer h3") == "PreToolUse on Codex 0.177.3"


def test_back_and_escape_close_the_dialog_and_forward_opens_it(page):
    cell, dialog = page.named("#cells", "Codex 0.177.3, PreToolUse, dual-deny"), page.find("dialog")
    cell.send_keys(Keys.ENTER)
    assert dialog.is_displayed()
    page.browser.back()
    page.until(lambda: not dialog.is_displayed())
    assert (page.address(), page.browser.switch_to.active_element) == (CODEX, cell)
    page.browser.forward()
    page.until(dialog.is_displayed)
    page.press(Keys.ESCAPE)
    page.until(lambda: page.address() == CODEX)
    assert not dialog.is_displayed()


@pytest.mark.parametrize("key", ["harness", "version", "event"])
def test_a_link_to_something_unknown_says_so_and_shows_no_other_answer(page, key):
    wanted = DUAL_DENY | {key: f"9{HOSTILE}"}
    page.visit(**wanted)
    assert f"9{HOSTILE}" in page.text("#notice")
    assert (page.text("#chosen"), page.text("dialog"), page.address()) == ("", "", wanted)
    page.find("#notice a").click()
    assert page.text("#notice") == ""
    assert page.find("#cells table").is_displayed()


def test_a_link_to_an_unmeasured_cell_says_so(page):
    page.visit(**DUAL_DENY | {"scenario": "nowhere"})
    assert "no such cell (dual-deny, nowhere)" in page.text("#notice")
    page.visit(**CODEX, shape="nothing")
    assert "no measurement with the shape “nothing”" in page.text("#cells")


def test_another_harness_keeps_the_moment_or_says_that_it_cannot(page):
    for harness, event in [("gemini-cli", "BeforeTool"), ("opencode", "tool.execute.before")]:
        page.choose(harness=harness)
        assert (page.value("event"), page.text("#notice")) == (event, "")
    page.visit(harness="codex", event="Constructed")
    page.choose(harness="droid")
    assert page.value("event") == "all"
    assert "no Factory Droid event that matches Constructed" in page.text("#notice")


def test_the_card_answers_for_the_chosen_version(page):
    page.visit(harness="claude-code", version="2.1.358", event="Stop")
    assert "additionalContext" in page.text("#context pre")
    page.choose(version="2.1.87")
    assert "Measured on Claude Code 2.1.87" in page.text("#answer")
    assert json.loads(page.text("#context pre")) == {"decision": "block", "reason": "TEXT"}
    page.visit(**CODEX | {"version": "0.0.1"})
    assert "No run has measured this event on Codex 0.0.1" in page.text("#answer")
    assert page.all("#answer pre") == []


def test_the_grid_follows_the_menus(page):
    def shown(part):
        script = "return [...document.querySelectorAll('#cells a')].map(a => a.ariaLabel)"
        return {name.split(", ")[part] for name in page.browser.execute_script(script)}

    page.choose(event="Stop")
    assert shown(1) == {"Stop"}
    page.choose(event="all")
    assert shown(1) > {"Stop", "PreToolUse"}
    page.choose(scenario="all", mode="interactive", shape="dual-deny")
    assert ("PermissionRequest" in shown(1), shown(2)) == (True, {"dual-deny"})


def test_a_cell_has_text_to_copy(page):
    page.visit(**DUAL_DENY | {"shape": "exit-2"})
    assert page.text("dialog pre") == "echo TEXT >&2; exit 2"
    page.find("dialog .copy").click()
    page.until(lambda: page.text("dialog .copy") == "Copied")
    page.browser.set_permissions("clipboard-read", "granted")
    copied = page.browser.execute_script("return navigator.clipboard.readText()")
    assert copied == "echo TEXT >&2; exit 2"


def test_opencode_gets_a_plugin(page):
    page.visit(harness="opencode", event="tool.execute.before")
    assert ".opencode/plugins/" in page.text("#blocking")
    assert page.text("#blocking pre").startswith("export const")
    page.find("#blocking a").click()
    assert 'throw new Error("TEXT")' in page.text("dialog pre")


def test_the_card_says_that_a_hook_never_ran(page):
    page.visit(harness="grok-cli", version="1.0.41", event="PostToolUseFailure")
    assert "never ran in failing-tool" in " ".join(page.text("#answer").lower().split())


def test_measured_documented_reported_and_unmeasured_look_different(page):
    page.visit(harness="cursor", event="all")
    documented, reported = page.find("#claims .documented"), page.find("#claims .reported")
    assert (documented.text.split(":")[0], reported.text.split(":")[0]) == (
        "documented",
        "reported",
    )
    chips = documented, reported, page.find("#overview .measured"), page.find("#key .unmeasured")
    assert len({look(each)[1] for each in chips}) == len(chips)
    reported.click()
    assert "Reported by others" in page.text("dialog")


def test_an_unmeasured_event_says_why(page):
    assert REASON in page.text("#events")
    page.choose(event="Constructed")
    assert REASON in page.text("#answer")


def test_the_page_says_what_a_hook_receives(page):
    assert ".codex/hooks.json" in page.text("#config")
    assert "PreToolUse" in json.loads(page.text("#config pre"))["hooks"]
    assert json.loads(page.text("#payloads pre"))["hook_event_name"] == "PreToolUse"
    page.find("#tools summary").click()
    assert "apply_patch" in page.text("#tools")
    page.visit(harness="claude-code", version="2.1.87", event="Stop")
    assert "No payload was recorded on 2.1.87" in page.text("#payloads")
    page.visit(harness="claude-code", event="Stop")
    page.find("#variables summary").click()
    assert "CLAUDE_PROJECT_DIR" in page.text("#variables")


def test_the_page_says_whether_a_rewrite_takes_effect(page):
    page.visit(harness="cursor")
    page.named("#rewritten", "Codex 0.177.3, PreToolUse, rewritten input").click()
    assert page.text(".rewrite .chip") == "takes effect"
    assert "updatedInput" in page.text(".rewrite pre")


@pytest.mark.thorough
def test_a_page_of_one_event_calls_nothing_unmeasured_that_it_left_out(page, project):
    (project / "part.html").write_text(
        render("html", None, Selection("claude-code@2.1.87", "Stop"))
    )
    part = Page(page.browser, (project / "part.html").as_uri())
    part.load()
    assert part.text("#answer h3") == "Stop on Claude Code 2.1.87"
    assert (part.text("#reaches"), len(part.all("#events tbody tr"))) == ("", 1)
    part.visit(harness="claude-code", version="2.1.358")
    assert "left out of this page" in part.text("#notice")


def test_a_change_between_releases_opens_its_evidence(page):
    change = page.named("#changed", "Claude Code 2.1.163, Stop, nested-context")
    change.find_element("xpath", "ancestor::details/summary").click()
    assert change.text == "yes, continues"
    change.click()
    assert "claude-code@2.1.163 --event Stop" in page.text("dialog")


def test_a_phone_is_told_of_hidden_columns_and_gets_the_top_of_the_dialog(page):
    hint = page.find("#overview .hint")
    page.until(lambda: not hint.is_displayed())
    page.size(360, 500)
    page.until(lambda: "more columns" in hint.text)
    assert page.browser.execute_script("return document.documentElement.scrollWidth") <= 360
    for _ in ("the first time", "after it was scrolled"):
        page.named("#cells", "Codex 0.177.3, PreToolUse, deny").send_keys(Keys.ENTER)
        dialog = page.find("dialog")
        assert dialog.get_property("scrollHeight") > dialog.get_property("clientHeight")
        assert dialog.get_property("scrollTop") == 0
        page.browser.execute_script("arguments[0].scrollTop = 300", dialog)
        page.find("#close").click()
        page.until(lambda: page.address() == CODEX)


def test_a_grid_is_one_tab_stop_and_its_cells_say_what_they_are(page):
    page.choose(event="all")
    first = page.find("#cells a")
    page.browser.execute_script("arguments[0].focus()", page.find("#shape"))
    assert page.press(Keys.TAB) == first
    assert first.accessible_name == "Codex 0.177.3, SessionStart, nested-context, basic: yes"
    assert "UserPromptSubmit, nested-context" in page.press(Keys.RIGHT).accessible_name
    below = page.press(Keys.DOWN)
    assert "UserPromptSubmit, stdout" in below.accessible_name
    assert page.press(Keys.TAB) not in page.all("#cells a")
    assert page.press(Keys.SHIFT + Keys.TAB) == below


def test_observed_words_stay_text_even_in_a_link(page):
    page.visit(harness="codex", version="0.0.1", event="all")
    assert HOSTILE in page.text("#cells")
    page.find("#cells a").click()
    assert (HOSTILE in page.text("#evidence-title"), page.address()["event"]) == (True, HOSTILE)
    assert page.all("#injected") == []


def test_the_page_follows_a_dark_scheme(page):
    def paper(scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        return page.find("body").value_of_css_property("background-color")

    assert paper("dark") != paper("light")


def test_a_hook_that_never_ran_is_given_nothing_to_print(page):
    page.visit(harness="copilot-cli", version="1.0.48", event="preToolUse")
    assert "never ran" in page.text("#blocking")
    assert "This stops" not in page.text("#answer")
    assert page.all("#chosen .rewrite, #answer pre, #payloads pre, #tools") == []
    page.find("#payloads a").click()
    assert page.text("#payloads pre")


def test_every_event_of_every_release_has_a_card_with_that_release_alone(page):
    """A chip names its cell's release, and a recording or a rewrite is of one release too."""
    script = """
        const faults = [];
        let cards = 0;
        for (const harness of data.harnesses)
          for (const version of harness.versions.length ? harness.versions : [undefined]) {
            showEvents({ harness, version });
            for (const { name } of harness.events) {
              const wanted = resolve({ harness: harness.id, version, event: name });
              showAnswer(wanted);
              showReceives(wanted);
              showCells(wanted);
              cards += 1;
              const all = (selector) => [...byId("chosen").querySelectorAll(selector)];
              const text = ["answer", "cells", "events"].map((id) => byId(id).textContent).join();
              const ran = harness.cells.some(
                (c) => c.version === version && c.event === name && /REACH/.test(c.verdict));
              const found = {
                broken: !text.startsWith(name) || /undefined|null|\\[object/.test(text),
                chip: all(":is(#answer, #cells) a.measured").some(
                  (each) => parseAddress(each.hash).version !== version),
                snippet: version && !ran && all("#answer pre").length,
                rewrite: harness.rewrites?.version !== version && all(".rewrite").length,
                payload: harness.received && harness.received.version !== version
                  && all("#payloads pre, #tools, #variables").length,
              };
              for (const [kind, holds] of Object.entries(found))
                if (holds) faults.push([harness.id, version, name, kind].join(" "));
            }
          }
        return [cards, faults];
    """
    page.browser.set_script_timeout(300)
    cards, faults = page.browser.execute_script(script)
    page.load()
    assert cards > sum(len(each.events) for each in HARNESSES)
    assert faults == []


def test_back_closes_a_cell_that_was_opened_in_a_new_tab(page):
    page.load(**DUAL_DENY)
    page.browser.refresh()
    assert page.text("dialog")
    page.browser.back()
    page.until(lambda: page.address() != DUAL_DENY)
    assert (page.address(), page.browser.current_url.startswith(page.url)) == (CODEX, True)
    page.until(lambda: not page.text("dialog"))
    assert page.text("#answer h3") == "PreToolUse on Codex 0.177.3"
    page.browser.back()
    page.until(lambda: page.browser.current_url == "about:blank")


def test_a_section_link_keeps_the_event_and_a_closed_cell_keeps_the_place(page):
    def scrolled():
        return page.browser.execute_script("return scrollY")

    page.browser.find_element("link text", "What blocks the call").click()
    address = page.address()
    assert CODEX.items() <= address.items()
    assert page.browser.switch_to.active_element == page.find("#blocks-title")
    cell = page.all("#guards a.stops[href*=open]")[-1]
    page.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", cell)
    place = scrolled()
    cell.click()
    page.press(Keys.ESCAPE)
    page.until(lambda: page.address() == address)
    assert (scrolled(), page.browser.switch_to.active_element) == (place, cell)
    page.load(**address)
    assert page.text("#answer h3") == "PreToolUse on Codex 0.177.3"
    assert page.browser.switch_to.active_element == page.find("#blocks-title")


def test_a_bare_link_to_a_section_still_leads_there(page):
    page.browser.get("about:blank")
    page.browser.get(f"{page.url}#changes")
    script = "return Math.abs(byId('changes').getBoundingClientRect().top)"
    page.until(lambda: page.browser.execute_script(script) < 5)


def test_selecting_text_leaves_the_dialog_open_and_a_click_outside_closes_it(page):
    page.visit(**DUAL_DENY)
    dialog, words = page.find("dialog"), page.find("#evidence-body dd")
    outside = (-dialog.size["width"] // 2 - 40, 0)
    drag = ActionChains(page.browser, duration=0)
    drag.click_and_hold(words).move_to_element(page.find("#evidence-body p")).perform()
    assert page.browser.execute_script("return String(getSelection())")
    drag.move_to_element_with_offset(dialog, *outside).release().perform()
    assert dialog.get_property("open")
    click = ActionChains(page.browser, duration=0).move_to_element_with_offset(dialog, *outside)
    click.click().perform()
    page.until(lambda: page.address() == CODEX)
    assert not dialog.get_property("open")


def test_a_fold_in_the_dialog_opens(page):
    page.visit(**DUAL_DENY)
    page.find("dialog summary").send_keys(Keys.ENTER)
    assert page.text("dialog details pre").startswith("echo ")


def test_the_minimal_config_comes_with_the_trust_that_it_needs(page):
    for harness in HARNESSES:
        rules, waived = load_rulebook(harness.id), harness.launch and harness.launch.waives
        page.visit(harness=harness.id)
        shown = page.text("#config")
        if rules.approval:
            assert rules.approval.how in shown
        elif waived and not rules.folder_trust:
            assert waived in shown
        if rules.folder_trust and "project" in rules.folder_trust.holds:
            assert "until the folder is trusted" in shown, harness.id
    page.visit(**CODEX)
    assert (
        page.all("#config pre")[1].text == '[projects."/path/to/project"]\ntrust_level = "trusted"'
    )


def test_a_reply_with_no_cell_has_one_standing(page):
    page.visit(harness="claude-code", event="PermissionRequest")
    assert page.text("#blocking .chip") == "tested"
    assert page.all("#answer .documented, #events .documented") == []
    assert "not measured" not in page.text("#answer")


def test_the_overview_denies_no_event_that_a_harness_may_have(page):
    rows = dict(zip(page.all("#harness option"), page.all("#overview tbody tr"), strict=True))
    unplaced = {h.id for h in HARNESSES if not all(event.role for event in h.events.values())}
    for option, row in rows.items():
        if option.get_property("value") in unplaced:
            assert "no event" not in row.get_property("innerText")
    page.named("#overview", "Claude Code: see all events").click()
    assert page.browser.switch_to.active_element.text.startswith("Every event of Claude Code")


def guard_cell(page, name, shape):
    column = [each.get_property("innerText") for each in page.all("#guards thead th")].index(shape)
    row = page.find("#guards").find_element("xpath", f".//tr[th[starts-with(., '{name}')]]")
    return row.find_elements("xpath", "*")[column].get_property("innerText")


def test_a_refusal_that_the_harness_is_said_to_obey_is_not_called_unmeasured(page):
    assert guard_cell(page, "Cursor", "exit-2") == "said to block"
    assert guard_cell(page, "Cursor", "halt") == "unmeasured"


def test_a_turn_that_ends_before_a_call_says_what_is_known_of_the_call(page):
    assert "whether the call ran is unknown" in guard_cell(page, "Factory Droid", "halt")
    assert guard_cell(page, "Claude Code", "halt").startswith("call runs")
    page.named("#guards", "Factory Droid 0.215.0, PreToolUse, halt").click()
    assert "does not show whether the call ran" in page.text("dialog")


def test_the_key_has_every_word_of_every_cell_and_chip(page):
    script = """
        const words = data.harnesses.flatMap((each) => each.cells).flatMap((cell) => cell.words);
        const chips = (id) => [...byId(id).querySelectorAll(".chip")].map((c) => c.textContent);
        for (const harness of data.harnesses)
          for (const version of harness.versions.length ? harness.versions : [undefined]) {
            showEvents({ harness, version });
            words.push(...chips("events"));
          }
        words.push(...["overview", "guards", "rewritten"].flatMap(chips));
        const shapes = data.harnesses.flatMap((each) => Object.keys(each.shapes));
        const terms = [...document.querySelectorAll("#key dt")].map((each) => each.textContent);
        showEvents(chosen);
        return [unique(words).filter((word) => !shapes.includes(word)), terms];
    """
    used, terms = page.browser.execute_script(script)
    words = {re.sub(r"\d[\d,]*", "N", word) for each in used for word in each.split(", ")}
    assert words >= {"only by blocking", "with a catch", "no channel", "then head"}
    assert words - {word for term in terms for word in term.split(", ")} == set()


def test_a_measured_no_gives_what_the_run_showed_as_its_reason(page):
    page.visit(**DUAL_DENY)
    assert "the harness did not send it" in page.text("dialog")
    assert "The table says" not in page.text("dialog")


def test_changes_accounts_for_every_harness(page):
    shown = page.text("#changed")
    assert [each.name for each in HARNESSES if each.name not in shown] == []
    assert "Cursor: No release was measured" in shown


def test_a_change_keeps_its_name_when_a_phone_scrolls_it(page):
    page.size(320, 500)
    change = page.named("#changed", "Claude Code 2.1.163, Stop, nested-context")
    script = """
        const change = arguments[0], frame = change.closest(".scroll");
        change.closest("details").open = true;
        frame.scrollLeft = frame.scrollWidth;
        const head = change.closest("tr").cells[0];
        const left = (node) => node.getBoundingClientRect().left;
        const seen = [head.innerText, left(head) - left(frame)];
        change.closest("details").open = false;
        return seen;
    """
    name, offset = page.browser.execute_script(script, change)
    assert (name.split(), round(offset)) == (["Stop", "nested-context,", "basic"], 0)
