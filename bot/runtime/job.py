"""All that a run is asked to do, in a form that can be sent to another process."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt

from bot.agents.settings import AgentSettings
from bot.alerts.alerter import DAILY_CAP
from bot.core.options import Options
from bot.envs.profile_format import FalseIsOff, Key

Hotkey = Annotated[Key | None, FalseIsOff]


class RunSettings(Options):
    """What `--set` can change besides the agent and the game."""

    save_seconds: PositiveFloat = Field(60, description="Time between checkpoints")
    keep_checkpoints: PositiveInt = Field(3, description="How many of the latest are kept, besides the best")
    record_quota_gb: PositiveFloat = Field(10, description="Above this, a recording's oldest files are deleted")
    random_score: float | None = Field(None, description="What random play scores, to draw beside the curve")
    alerts_per_day: PositiveInt = Field(DAILY_CAP, description="The default keeps within Pushbullet's free plan")
    alert_on_record: bool = Field(False, description="Also alert on a new record")
    alert_on_end: bool = Field(False, description="Also alert when the run ends as planned")
    hotkey_pause: Hotkey = Field("f8", description="Pauses and resumes; false turns it off")
    hotkey_stop: Hotkey = Field("f9", description="Saves and stops")
    hotkey_take_over: Hotkey = Field("f7", description="Gives the controls to you, and back")


class Job(Options):
    game: str
    game_options: dict[str, Any] = {}
    opponent: str | None = None
    headless: bool = False
    speed: float = Field(1.0, gt=0, le=100)
    instances: int = Field(1, ge=1, le=256)
    ray: str | None = None
    dry_run: bool = False

    steps: PositiveInt | None = None
    episodes: PositiveInt | None = None
    minutes: PositiveFloat | None = None
    seed: Annotated[NonNegativeInt, Field(lt=2**32)] = 0
    device: Annotated[str, BeforeValidator(str.lower)] = "auto"
    settings: RunSettings = RunSettings()
    record: Path | None = None

    # Who plays when nothing is learnt: a model, or else a policy by name.
    model: Path | None = None
    greedy: bool = False
    policy: str | None = None

    # Set when the run learns.
    agent: AgentSettings | None = None
    out: Path | None = None
    resume: bool = False
    init: Path | None = None
    demos: list[Path] = []
