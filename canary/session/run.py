"""Plays a plan in the real harness."""

import os
from collections.abc import Callable, Iterable
from contextlib import ExitStack

from msgspec import structs

from canary.config.mods import mod_event
from canary.session import interactive
from canary.session.alone import run_alone
from canary.session.launch import Launch, launching
from canary.session.own_hooks import OwnHooks
from canary.session.plan import ASKING, Action, Plan
from canary.session.script import LAST_WORDS, Step, carries
from canary.session.staging import stage
from canary.session.steps import step_for, touch, with_subagents
from canary.session.stub_shell import StubbedShell
from canary.session.surroundings import Surroundings, surroundings
from canary.session.taps import Taps
from canary.session.trace import HookRun, Played, Trace
from canary.tap.changes import changes


def run(
    plan: Plan,
    before: Callable[[Launch], None] = lambda launch: None,
    after: Callable[[Launch, Trace], None] = lambda launch, trace: None,
) -> Trace:
    """`before` and `after` see the launch while its folders exist."""
    if plan.alone or plan.program is None:
        return run_alone(plan)
    with launching(plan.program) as launch, ExitStack() as stack:
        before(launch)
        project = plan.project
        around = stack.enter_context(surroundings(project, launch.box)) if project else None
        trace = _Session(plan, launch, around).play()
        after(launch, trace)
        return trace


class _Session:
    def __init__(self, plan: Plan, launch: Launch, around: Surroundings | None) -> None:
        self._plan, self._launch, self._own = plan, launch, OwnHooks(launch)
        self._around = around
        self._taps: Taps | None = None
        self._stub = StubbedShell(launch) if plan.stub_shell else None
        launch.asks = plan.mode == ASKING
        launch.options += plan.options
        self._person: interactive.Person | None = None
        if around:
            _enter(plan, around, launch)
        self._steps = [self._step(action) for action in plan.actions]
        self._turns: dict[int, tuple[int, bool]] = {}  # by action: its turn, and if that began well

    def play(self) -> Trace:
        plan, launch = self._plan, self._launch
        with ExitStack() as cleanup:
            if self._around:
                self._taps = self._tap(self._around)
                cleanup.callback(self._taps.end_strays)
            else:
                launch.add_hooks([self._own.planned(hook) for hook in plan.hooks])
            if plan.mode == "interactive":
                self._person = cleanup.enter_context(interactive.at_a_terminal(launch))
            before = launch.view.files()
            starts = sorted({0, *(n for n, each in enumerate(plan.actions) if each.begins_turn)})
            launch.script.last_turn = len(starts) if plan.ends_early else None
            spans = list(zip(starts, [*starts[1:], len(plan.actions)], strict=True))
            # All are made first, since a subagent may need something of the launch from its start.
            turns = {first: self._steps_between(first, end) for first, end in spans}
            for first, end in spans:
                earlier = len(launch.turns)
                said = (each.text for each in plan.actions[first:end] if each.kind == "stop")
                launch.script.last_words = next(said, "") or LAST_WORDS
                began = self._turn(first, turns[first])
                if len(launch.turns) > earlier:
                    self._turns |= dict.fromkeys(range(first, end), (earlier, began))
                for action in plan.actions[first:end]:
                    if self._person and action.kind in interactive.BETWEEN_TURNS:
                        self._own.mute(action.muted)
                        self._person.do(action)
            if plan.follow_up and self._was_cut_short() and launch.offers("resume"):
                # Only another turn shows whether the hook's text was kept for later.
                self._own.mute(True)
                if launch.turn([touch(launch)], "resume").outcome.status and not launch.requests:
                    # It kept no session to resume. A new one shows that the harness does work.
                    launch.turn([touch(launch)])
        return structs.replace(self._trace(), written=changes(before, launch.view.files()))

    def _steps_between(self, first: int, end: int) -> list[Step]:
        pairs = zip(self._plan.actions[first:end], self._steps[first:end], strict=True)
        return with_subagents(self._launch, [(action, step) for action, step in pairs if step])

    def _step(self, action: Action) -> Step | None:
        if self._stub and action.kind == "shell":
            return self._stub.step(action)
        if step := step_for(self._launch, action):
            step.when_served.append(lambda: self._own.mute(action.muted))
        return step

    def _tap(self, around: Surroundings) -> Taps:
        plan, launch, project = self._plan, self._launch, around.project
        path = {"PATH": launch.path} if plan.scene.changes_path else {}
        taps = Taps(around, plan.scene.env | path)
        launch.script.verdict = taps.judgments.answer
        shown = stage(plan, project, launch, taps)
        plan.scene.set_up_git(launch.view, project.setup.root)
        pairs = zip(plan.actions, self._steps, strict=True)
        swaps = [
            (launch.as_called(s), a.text) for a, s in pairs if s and a.pretend and plan.pretends
        ]
        env = launch.recipe("headless").env if plan.watching == "tapped" else None
        stops = max(1, sum(each.kind == "stop" for each in plan.actions))
        for hook in () if plan.watching == "muted" else plan.hooks:
            taps.connect(hook.id, env, plan.hook_limit, swaps, stops)
            launch.patience += min(plan.hook_limit, hook.timeout)
        for real, at in shown.items():
            launch.view.show(real, at)
        return taps

    def _turn(self, first: int, steps: list[Step]) -> bool:
        """Whether it began as asked."""
        launch, action = self._launch, (*self._plan.actions, Action("prompt"))[first]
        prompt, lead = (action.text, action.content) if action.kind == "prompt" else (None, "")
        self._own.mute(action.muted)
        if self._person:
            self._person.take_turn(steps, lead)
            return launch.turns[-1].prompt_was_sent  # keys can go astray in a dialog
        if not launch.turns:
            launch.turn(steps, self._plan.mode, prompt, lead)
        elif launch.offers("resume"):
            launch.find_session(r.payload for runs in self._runs().values() for r in runs)
            turn = launch.turn(steps, "resume", prompt, lead)
            # A hook can stop the prompt, and then nothing shows the history until the next turn.
            own = [request for request in launch.requests if request.time >= turn.started]
            history = [each.prompt for each in launch.turns[:-1] if each.prompt_was_sent][:1]
            return all(carries(each, earlier) for each in own for earlier in history)
        return first == 0

    def _was_cut_short(self) -> bool:
        trace = self._trace()
        closing = self._launch.harness.events_in(("turn-end", "session-end"))
        hooks = [hook for hook in trace.hooks if hook.event not in closing]
        spoke = [each.start for hook in hooks for each in trace.runs[hook.id] if each.text]
        return self._plan.mode == "headless" and any(
            trace.is_cut_short(turn := trace.turn_at(time))
            and all(request.time < time for request in trace.requests_of(turn))
            for time in spoke
        )

    def _runs(self) -> dict[str, tuple[HookRun, ...]]:
        hooks, taps = self._plan.hooks, self._taps
        return {hook.id: taps.runs(hook.id) if taps else self._own.runs(hook) for hook in hooks}

    def _trace(self) -> Trace:
        plan, launch = self._plan, self._launch
        summaries = tuple(r for r in launch.model.requests if r.conversation == "summary")
        played = []
        for number, (action, step) in enumerate(zip(plan.actions, self._steps, strict=True)):
            turn, began = self._turns.get(number, (None, False))
            began = began and (action.kind != "compact" or bool(summaries))
            played.append(_played(action, step) if step else Played(action, None, began, turn))
        for action, step in zip(plan.actions, self._steps, strict=True):
            inner = zip(action.inner, (step and step.inner) or (), strict=True)
            played += [_played(*pair) for pair in inner]
        runs = self._runs()
        return Trace(
            harness=plan.harness,
            version=launch.program.version,
            hooks=plan.hooks,
            runs=runs,
            played=tuple(played),
            turns=tuple(launch.turns),
            requests=tuple(launch.requests),
            summaries=summaries,
            witnessed=_witnessed((each for own in runs.values() for each in own), played),
            failure=launch.failed_control(),
            asked_permission=launch.asked_permission,
            waited_for_subagent=launch.script.waited,
            hook_limit=plan.hook_limit,
            scratch=launch.view.prefix,
            left_out=launch.view.left_out,
            refused_contacts=tuple(
                a.time for a in launch.view.attempts if a.kind == "contact" and a.refused
            ),
        )


def _played(action: Action, step: Step) -> Played:
    left = step.look() if step.left is None else step.left
    asked = step.served.time if step.served else None
    return Played(action, asked, step.ran, output=step.output, left=left)


def _witnessed(runs: Iterable[HookRun], played: list[Played]) -> frozenset[str]:
    """A stub shell leaves no file, and keeps what it was asked to run."""
    return frozenset(
        witness
        for witness in filter(None, (each.witness for each in runs))
        if os.path.exists(witness) or any(witness in each.left for each in played)
    )


def _enter(plan: Plan, around: Surroundings, launch: Launch) -> None:
    """Puts the launch in the person's project, inside the sandbox."""
    project, view = around.project, around.view
    launch.view, launch.proxy = view, around.proxy if project.hooks_are_modules else {}
    setup, state = project.setup, {"CANARY_STATE": str(launch.box.state)}
    launch.start_folder, launch.marks_folder = view.inside(setup.start), launch.box.tmp
    launch.top_folder = view.inside(setup.root)
    if plan.scene.permission_mode:
        launch.use_permission_mode(plan.scene.permission_mode)
    view.stored(launch.start_folder).mkdir(parents=True, exist_ok=True)
    for option in ("own-project", *filter(None, (mod_event(h).option for h in setup.read_hooks))):
        launch.use(option)
    launch.inherited = project.harness_env | around.added | state
    launch.inherited |= {n: v for n, v in plan.scene.env.items() if not project.steers_harness(n)}
    launch.path = plan.scene.search_path(launch.box.root / "stand-ins", launch.path)
    launch.path = around.search_path(launch.path)
    project.lay_drafts(view)
    plan.scene.lay_files(view)
    launch.values["project"] = str(
        view.inside(setup.checkout.main if setup.checkout else setup.root)
    )
    if cache := launch.program.start_up_cache:
        # Only a launch that runs nothing of the person's may leave something there.
        if plan.watching == "muted" or project.sandbox.kind == "none":
            cache.mkdir(exist_ok=True)
            view.let_write(cache)
        else:
            launch.values["start_up"] = str(view.borrow(cache))
