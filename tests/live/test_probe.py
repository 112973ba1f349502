from functools import partial

import pytest

from canary.probe.scenarios import SCENARIOS
from canary.probe.sweep import cell_of, in_scenario, plans, sweep
from canary.registry.knowledge import Knowledge
from canary.registry.lookup import Registry
from canary.session.launch import launching
from canary.session.own_hooks import OwnHooks
from canary.session.run import run
from canary.session.steps import touch
from tests.support import canary, report, thorough
from tools.agreement import compare_live, truths

pytestmark = pytest.mark.live


@pytest.mark.parametrize("name", ["claude-code", thorough("codex")])
def test_on_every_cell_the_wire_the_transcript_and_the_table_agree(name, real):
    program, basic, compared = real(name), SCENARIOS["basic"], []
    harness = program.harness

    def witness(launch, trace):
        compared.extend(compare_live(launch, truths(trace)))

    planned = plans(program, basic, harness.events_in(basic.roles), list(harness.shapes))
    findings = sweep(planned, play=partial(run, after=witness))
    cells = [cell_of(in_scenario(finding, basic)) for finding in findings]
    measured = {cell.key: cell.answer for cell in cells}
    assert len(compared) == len(measured) == 6 * len(harness.shapes)
    assert [str(each) for each in compared if each.outcome != "agrees"] == []
    shipped = Knowledge(harness, Registry().folders).cells(program.version)
    assert measured == {cell.key: cell.answer for cell in shipped}


@pytest.mark.parametrize(("shape", "status"), [("stdout", 1), ("nested-context", 0)])
def test_emit_then_check_with_no_arguments_as_a_person_would(shape, status, real):
    with launching(real("claude-code")) as launch:
        launch.add_hooks([OwnHooks(launch).emit("PostToolUse", shape, named=False)])
        launch.turn([touch(launch)])
        box = launch.box
        done = canary("check", "--state", box.state, env={"HOME": str(box.home)}, cwd=box.project)
    assert done.returncode == status, done.stdout


def test_one_cell_of_the_harness_on_path_exits_with_its_verdict_and_is_saved(installed, project):
    installed("codex")
    status, found = report("probe", "--event", "PreToolUse", "--shape", "dual-deny", "--save", "s")
    (finding,) = found["findings"]
    assert (status, finding["blocked"], finding["evidence"]) == (1, False, "wire")
    assert (project / "s/codex/observations/0.177.3.json").is_file()


@pytest.mark.parametrize(("name", "status"), [("codex", 2), ("claude-code", 0)])
def test_the_worktree_trap(name, status, installed):
    installed(name)
    assert canary("worktree", name).returncode == status


def test_inside_a_worktree_it_says_which_files_are_read(real, project, tmp_path):
    real("codex")
    linked = tmp_path / "linked"
    with launching(real("codex")) as launch:
        launch.box.git("init", "--quiet", cwd=project)
        launch.box.git("commit", "--quiet", "--allow-empty", "--message", "Start", cwd=project)
        launch.box.git("worktree", "add", "--quiet", str(linked), cwd=project)
    for checkout in (project, linked):
        (checkout / ".codex").mkdir()
        (checkout / ".codex/hooks.json").write_text("{}")
    _, found = report("worktree", "codex@pinned", cwd=linked)
    assert {file["file"]: file["read"] for file in found["files"]} == {
        str(linked / ".codex/hooks.json"): False,
        str(project / ".codex/hooks.json"): True,
    }
