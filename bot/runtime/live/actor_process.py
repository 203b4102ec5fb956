"""The process that captures, decides and presses."""

import gc
import sys
import threading
import time
from contextlib import ExitStack, closing, suppress

from bot.core.errors import GameStopped, UserError
from bot.core.interfaces import Weights
from bot.core.segment import Segment
from bot.desktop.events import InputEvent
from bot.desktop.game_window import release_keys
from bot.desktop.speed import remember_obedient
from bot.envs.desktop_env import DesktopEnv
from bot.envs.games import Game
from bot.envs.switches import Halted, Switches
from bot.runtime.actor import Actor
from bot.runtime.ipc import messages
from bot.runtime.ipc.messages import HotkeyCommand, Message
from bot.runtime.ipc.process import SupervisorConnection, killed_alert
from bot.runtime.job import Job
from bot.runtime.policies import PERSON, make_policy
from bot.runtime.preview import PREVIEW_SECONDS, make_preview
from bot.runtime.recordings.writer import open_recorder
from bot.vision.images import encode_png
from bot.watching.new_digits import NewDigitLearner

_UNWATCHED_PREVIEW_SECONDS = 5.0  # so that there is a picture for the alert when this process dies


class ActorProcess:
    """Opens the game and runs an Actor on it. It is also that actor's Link, to the learner by way of the supervisor."""

    def __init__(self) -> None:
        self._switches = Switches()
        self._weights: list[Weights] = []
        self._has_weights = threading.Event()
        self._retry = threading.Event()
        self._watched = False
        self._actor: Actor | None = None
        self._digits: NewDigitLearner | None = None
        self._keys: set[str] = set()
        self._previewed_at = 0.0
        self._dropped_steps = 0
        self._report_lock = threading.Lock()
        self._score: float | None = None
        self.supervisor = SupervisorConnection(self._on_message)
        self._switches.notify = self.supervisor.notify

    def send(self, segment: Segment) -> None:
        if not self.supervisor.send(messages.NewSegment.pack(segment)):
            self._dropped_steps += len(segment)

    def receive(self) -> Weights | None:
        return self._weights.pop() if self._weights else None

    def _on_message(self, message: Message) -> bool:
        match message:
            case messages.NewWeights():
                self._weights[:] = [message.unpack()]
                self._has_weights.set()
            case messages.SetSwitches(paused, person, watched):
                self._switches.paused, self._switches.person, self._watched = paused, person, watched
            case messages.Retry():
                self._retry.set()
            case messages.Stop():
                self._switches.stop = True
                # In case the main thread is stuck in a person's own policy, with keys down.
                threading.Timer(1.0, self._release_keys).start()
                return False
            case _:
                return False
        return True

    def _release_keys(self) -> None:
        if self._keys:
            release_keys(self._keys)

    def main(self) -> None:
        order = self.supervisor.inbox.get()
        if not isinstance(order, messages.ActorJob):
            return
        job = order.job
        self.supervisor.start_heartbeat(self._report)
        with suppress(Halted), ExitStack() as stack:
            game = Game(job.game, job.game_options, job.seed)
            stack.callback(game.close)
            if order.alerts_if_orphaned:
                self.supervisor.last_alert = lambda: killed_alert(game.name, self._score, "Keys are released.")
            if order.speed_measured and game.profile:
                remember_obedient(tuple(game.profile.tables.window.launch), job.speed)
            try:
                env = game.open(headless=job.headless, speed=job.speed, dry_run=job.dry_run, switches=self._switches)
            except GameStopped as stop:
                raise UserError(f"The game stopped as it started: {stop}.") from stop
            assert isinstance(env, DesktopEnv)
            with closing(env):
                self.supervisor.send(
                    messages.GameOpened(env.game_spec.to_json(), env.window.launched, env.window.speed)
                )
                self._listen(job, env)
                if job.record:
                    recorder = stack.enter_context(open_recorder(job, game, env, self.supervisor.notify))
                    self._switches.on_tick = recorder.add
                else:  # a recording must replay with the one profile that it holds
                    self._digits = stack.enter_context(closing(NewDigitLearner(env.profile, self.supervisor.notify)))
                    self._switches.on_tick = self._digits.see
                self._play(job, env, order.segment_steps)
        self._keys = set()

    def _listen(self, job: Job, env: DesktopEnv) -> None:
        settings = job.settings
        hotkeys: dict[str | None, HotkeyCommand] = {settings.hotkey_pause: "toggle_pause", settings.hotkey_stop: "stop"}
        if job.policy != PERSON:
            hotkeys[settings.hotkey_take_over] = "toggle_person"

        def on_event(event: InputEvent) -> None:
            if event.kind == "press" and event.key in hotkeys:
                self.supervisor.send(messages.HotkeyPressed(hotkeys[event.key]))

        try:
            env.listen_to_person()
            env.window.listen(on_event)
        except UserError as error:
            if job.policy == PERSON:
                raise
            self.supervisor.notify(f"Hotkeys are off: {error}")

    def _play(self, job: Job, env: DesktopEnv, segment_steps: int) -> None:
        if not job.headless and not job.dry_run and job.policy != PERSON:
            self._keys = env.profile.tables.key_names()
        policy = make_policy(job, env, job.seed)
        actor = Actor(env, policy, job.seed, self if job.agent else None, segment_steps)
        if job.agent:
            self._wait_for(self._has_weights)
        # A full collection of torch's objects takes several ticks, and other threads must not hold a tick up.
        gc.freeze()
        sys.setswitchinterval(0.0005)
        self._actor = actor
        with self._report_lock:  # or a report of the slow start could follow, and look like a hang
            self._switches.check()
            self.supervisor.send(messages.Playing())
        recovering = False
        try:
            while actor.steps != job.steps and actor.episodes != job.episodes:
                try:
                    if recovering:
                        actor.reset({"recover": True})
                        recovering = False
                    actor.step()
                except GameStopped as stop:
                    actor.abandon()
                    self._report()
                    picture = encode_png(env.tick.frame) if env.tick else b""
                    self.supervisor.send(messages.PlayStopped(stop.cause, stop.detail, blob=picture))
                    self._wait_for(self._retry)
                    self._retry.clear()
                    recovering = True
            self._await_final_scores(env)
        finally:
            actor.abandon()
            self._report(last=True)

    def _await_final_scores(self, env: DesktopEnv) -> None:
        env.let_go()
        self._report()
        while self._digits and self._digits.final_scores:
            self._digits.learn_if_due()
            self._switches.check()
            time.sleep(0.05)

    def _wait_for(self, event: threading.Event) -> None:
        while not event.wait(0.05):
            self._switches.check()

    def _report(self, last: bool = False) -> None:
        actor, now = self._actor, time.monotonic()
        with self._report_lock:
            stats = actor.take_stats() if actor else None
            if stats and self._digits:
                stats.episodes = self._digits.final_scores.release(stats.episodes, at_once=last)
            dropped, self._dropped_steps = self._dropped_steps, 0
            stuck_for = now - self._switches.pulse
            self.supervisor.send(messages.ActorReport(stats, stuck_for, self._switches.waiting_for, dropped))
            self._score = stats.score if stats else None
        if actor and now - self._previewed_at >= (PREVIEW_SECONDS if self._watched else _UNWATCHED_PREVIEW_SECONDS):
            facts, jpeg = make_preview(actor, explain=self._watched)
            if jpeg:
                self._previewed_at = now
                self.supervisor.send(messages.Preview(facts, blob=jpeg))


if __name__ == "__main__":
    process = ActorProcess()
    process.supervisor.run(process.main)
