"""A run's running totals: its limits, curves, status and summary all come from here."""

import math
import time
from collections import Counter, deque
from collections.abc import Mapping
from statistics import fmean
from typing import Any, Literal

from bot.core.clock import MonotonicClock
from bot.runtime.actor import ActorStats
from bot.runtime.job import Job
from bot.store.curves import Curves
from bot.store.run_folder import RECENT_EPISODES, RunFolder

State = Literal["starting", "playing", "person", "paused", "waiting", "recovering", "stopping", "finished", "failed"]
_CURVE_STEPS = 128  # the least distance between the learner's points
_CURVE_THINNING = 2000  # points spread out as the run grows, so that doubling its length adds at most 1,400 of them
_RATE_SECONDS = 5
_LONGEST_FORECAST_SECONDS = 365 * 24 * 3600


class Percentiles:
    """A histogram that gives percentiles to within 1%, in constant memory."""

    _BINS_PER_E = 50

    def __init__(self) -> None:
        self._counts: Counter[int] = Counter()

    def add(self, value: float) -> None:
        self._counts[round(math.log(max(value, 1e-6)) * self._BINS_PER_E)] += 1

    def at(self, fraction: float) -> float:
        left = fraction * self._counts.total()
        for index, count in sorted(self._counts.items()):
            left -= count
            if left <= 0:
                return round(math.exp(index / self._BINS_PER_E), 3)
        return 0.0


class RunStats:
    """A run's counters. Those named `total_` cover the whole run, and the rest only the time since it was resumed.

    `earlier` is the progress that the resumed checkpoint holds.
    """

    def __init__(
        self, job: Job, game_name: str, earlier: Mapping[str, Any], folder: RunFolder | None, clock: MonotonicClock
    ) -> None:
        self._job, self.game_name, self._earlier, self.folder, self.clock = job, game_name, earlier, folder, clock
        self._curves = Curves(job.out) if job.out else None
        self.steps = self.episodes = self.updates = self.missed_ticks = self.dropped_steps = self.incidents = 0
        self.scores: list[float] = []  # of the episodes whose score could be read
        self.score: float | None = None
        self.record: float | None = earlier.get("record")
        self.checkpoint: str | None = None
        self._saved_steps = self.total_steps
        self.extras: dict[str, Any] = {}  # for the status and the summary, from one kind of run only
        self._recent = deque(earlier.get("recent_scores", []), RECENT_EPISODES)
        self._longest_gap_ms = 0.0
        self._latencies = Percentiles()
        self._choices: Counter[str] = Counter()
        self._metrics: Mapping[str, float] = {}
        self._plotted_at: dict[str, int] = {}
        self._began: float | None = None
        self._ended: float | None = None
        self._recent_steps: deque[tuple[float, int]] = deque()

    def begin(self) -> None:
        """Play starts, and the clock with it."""
        if self._began is None:
            self._began = self.clock.now()
            if self._curves and self._job.agent:
                self._curves.add_text("settings", f"    {self._job.agent.model_dump_json()}")

    def end(self) -> None:
        self._ended = self._ended or self.clock.now()

    @property
    def ended(self) -> bool:
        return self._ended is not None

    @property
    def seconds(self) -> float:
        return 0.0 if self._began is None else max((self._ended or self.clock.now()) - self._began, 0.0)

    @property
    def total_steps(self) -> int:
        return self._earlier.get("total_steps", 0) + self.steps

    @property
    def unsaved_steps(self) -> int:
        return self.total_steps - self._saved_steps if self._job.agent else 0

    def note_saved(self, path: str, total_steps: int) -> None:
        self.checkpoint, self._saved_steps = path, total_steps

    def _whole_run(self) -> dict[str, Any]:
        since_resuming = {"episodes": self.episodes, "seconds": self.seconds, "updates": self.updates}
        return {name: self._earlier.get(name, 0) + value for name, value in since_resuming.items()}

    @property
    def mean_score(self) -> float | None:
        return fmean(self._recent) if self._recent else None

    @property
    def limit_reached(self) -> bool:
        return self._share_done() >= 1

    def _share_done(self) -> float:
        job = self._job
        shares = ((self.steps, job.steps), (self.episodes, job.episodes), (self.seconds / 60, job.minutes))
        return max((done / limit for done, limit in shares if limit), default=0.0)

    def add(self, new: ActorStats) -> None:
        for episode in new.episodes:
            if self.episodes != self._job.episodes:
                self._add_episode(episode | {"step": self.total_steps + episode["step"]})
        self.steps += new.steps
        self.missed_ticks += new.missed_ticks
        self.score = self.score if new.score is None else new.score
        self._longest_gap_ms = max(self._longest_gap_ms, new.longest_gap_ms)
        self._choices.update(new.choices)
        for latency in new.latencies_ms:
            self._latencies.add(latency)

    def _add_episode(self, episode: dict[str, Any]) -> None:
        self.episodes += 1
        values = dict(episode)
        if (score := values.pop("score")) is not None:
            self.scores.append(score)
            self._recent.append(score)
            self.record = score if self.record is None else max(score, self.record)
            values |= {"score": score, "mean_score": fmean(self._recent), "high_score": self.record}
        if self.folder:
            self.folder.add_episode(episode | {"seconds": round(self._whole_run()["seconds"], 2)})
            self._plot("episode", int(values.pop("step")), values)

    def add_updates(self, metrics: Mapping[str, float], count: int = 1) -> None:
        self.updates += count
        self._metrics = metrics or self._metrics
        if metrics:
            self._plot("learner", self.total_steps, {**metrics, "missed_ticks": self.missed_ticks}, _CURVE_STEPS)

    def _plot(self, group: str, step: int, values: Mapping[str, float], spacing: int = 0) -> None:
        last = self._plotted_at.get(group)
        if self._curves and (last is None or abs(step - last) >= max(spacing, step // _CURVE_THINNING)):
            self._plotted_at[group] = step
            self._curves.add(step, {f"{group}/{name}": value for name, value in values.items()})

    def progress(self) -> dict[str, Any]:
        """What a checkpoint keeps for a resume."""
        job = self._job
        return {
            "total_steps": self.total_steps,
            **self._whole_run(),
            "recent_scores": list(self._recent),
            "record": self.record,
            "game_options": job.game_options,
            "run_settings": job.settings.model_dump(mode="json", exclude_defaults=True),
            "opponent": job.opponent,
            "demos": [str(path.resolve()) for path in job.demos],
        }

    def summary(self) -> dict[str, Any]:
        """What --json prints."""
        summary = self._totals() | {"scores": self.scores, "score": self.score}
        if self._job.agent:
            summary |= {"updates": self.updates, "checkpoint": self.checkpoint, "total_steps": self.total_steps}
        return summary

    def status(self, state: State, detail: str | None = None) -> dict[str, Any]:
        """For the terminal and the dashboard."""
        share = self._share_done()
        left = max(self.seconds * (1 / share - 1), 0) if share > 0 else math.inf
        return self._totals() | {
            "state": state,
            "detail": detail,
            "time": time.time(),
            "total_steps": self.total_steps,
            **{f"total_{name}": value for name, value in self._whole_run().items()},
            "resumed": self._job.resume,
            "steps_per_second": self._rate(),
            "seconds_left": left if left < _LONGEST_FORECAST_SECONDS else None,
            "episodes": self.episodes,
            "score": self.score,
            "mean_score": self.mean_score,
            "record": self.record,
            "updates": self.updates,
            "checkpoint": self.checkpoint,
            "choices": dict(self._choices),
        }

    def _totals(self) -> dict[str, Any]:
        return self.extras | {
            "game": self.game_name,
            "steps": self.steps,
            "seconds": round(self.seconds, 3),
            "missed_ticks": self.missed_ticks,
            "longest_gap_ms": round(self._longest_gap_ms, 3),
            "latency_ms": {"p50": self._latencies.at(0.5), "p99": self._latencies.at(0.99)},
            "policy_lag": self._metrics.get("policy_lag"),
            "dropped_steps": self.dropped_steps,
            "incidents": self.incidents,
            "random_score": self._job.settings.random_score,
        }

    def _rate(self) -> float:
        now = self.clock.now()
        self._recent_steps.append((now, self.steps))
        while len(self._recent_steps) > 2 and now - self._recent_steps[0][0] > _RATE_SECONDS:
            self._recent_steps.popleft()
        then, steps = self._recent_steps[0]
        return (self.steps - steps) / (now - then) if now > then else 0.0
