"""Opening the recorder that --record asks for."""

from collections.abc import Callable

from bot.core.game import GameEnv
from bot.envs.games import Game
from bot.runtime.job import Job
from bot.store.recorder import Recorder, RecordingHeader


def open_recorder(job: Job, game: Game, env: GameEnv, notify: Callable[[str], None]) -> Recorder:
    assert job.record is not None
    header = RecordingHeader(game.name, env.game_spec, env.reward_lag, game.profile.files if game.profile else None)
    quota = int(job.settings.record_quota_gb * 1e9 / job.instances)
    return Recorder(job.record, header, quota, notify, wait=game.profile is None)
