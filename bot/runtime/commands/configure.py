"""From the flags of `train` and `play` to a checked Job. Mistakes are found here, before anything starts."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bot.agents.settings import AgentSettings
from bot.agents.settings.resolve import find_preset
from bot.core.errors import UserError
from bot.core.options import check_option, parse_options
from bot.envs.games import Game
from bot.envs.profile import Profile
from bot.envs.scoring import Rewards
from bot.practice.catalog import random_score
from bot.runtime.commands.planner import Planner, SplitSettings, make_job, split_settings
from bot.runtime.job import Job, RunSettings
from bot.runtime.model_paths import default_model, find_model, load_model
from bot.runtime.policies import check_policy
from bot.runtime.recordings.demonstrations import open_demonstrations
from bot.runtime.recordings.writer import check_record_folder
from bot.runtime.simulated.opponents import check_opponent


def plan_training(
    source: str,
    values: Mapping[str, Any],
    *,
    algo: str | None = None,
    preset: str | None = None,
    out: Path | None = None,
    resume: bool = False,
    init: str | Path | None = None,
    **flags: Any,
) -> tuple[Job, Game]:
    """`values` are those of --set, and `flags` are fields of Job."""
    given = split_settings(values, "--set")
    game = Game(source, given.game)
    planner = Planner(game.name, given, algo=algo, preset=preset, out=out, resume=resume, init=init)
    if planner.game_options != game.options:
        game = Game(source, planner.game_options)
    defaults = _profile_defaults(game)
    if not resume and game.kind == "practice":
        game = _with_preset_options(game, planner.preset(defaults))
    if init and planner.model:
        game = as_trained(game, planner.model)
    if game.profile and not game.profile.gives_reward:
        raise UserError(f'{game.profile.source} can give no reward. Add a reader named "score", or a [[reward]].')
    if game.kind in ("practice", "window") and "random_score" not in planner.run_settings:
        own_options = {key: value for key, value in game.options.items() if "." not in key}
        defaults.run["random_score"] = random_score(game.id, own_options)
    job = planner.job(game.source, game.options, game.spec, defaults, planner.remembered_flags(flags))
    return _checked(job, game), game


def plan_play(
    source: str, values: Mapping[str, Any], *, model: str | Path | None = None, policy: str | None = None, **flags: Any
) -> tuple[Job, Game]:
    options, run, agent = split_settings(values, "--set")
    if agent:
        raise UserError(f"--set {next(iter(agent))} is a setting for learning, and this command learns nothing.")
    if model and policy:
        raise UserError("Give --model or --policy, not both.")
    game = Game(source, options)
    if policy:
        flags["policy"] = check_policy(policy, game)
    else:
        flags["model"] = path = find_model(model) if model else default_model(game.name)
        game = as_trained(game, path)
        load_model(path, game.spec)
    return _checked(make_job(game.source, game.options, _profile_defaults(game).run | run, flags), game), game


def check_train_table(profile: Profile) -> SplitSettings:
    """A profile's [train] table. A misspelt key or a bad value in it is blamed on the file."""
    source = f"{profile.source}: train"
    table = split_settings(profile.tables.train, source)
    parse_options(RunSettings, table.run, source)
    # Each value is checked alone, since whether they suit each other depends on the command's flags too.
    for key, value in table.agent.items():
        if key == "preset":
            find_preset(value, f"{source}.preset")
        else:
            check_option(AgentSettings, key, value, source)
    return table


def _profile_defaults(game: Game) -> SplitSettings:
    return check_train_table(game.profile) if game.profile else SplitSettings({}, {}, {})


def _with_preset_options(game: Game, preset: str | None) -> Game:
    """A preset's game options are for its own practice game, and mean nothing to another."""
    wanted = Game(game.source, {**find_preset(preset).game, **game.options})
    try:
        wanted.spec  # noqa: B018
    except UserError:
        return game
    return wanted


def as_trained(game: Game, model: Path, wholly: bool = False) -> Game:
    """The game with those options of the model's training that shape what it sees and does."""
    checkpoint, _ = load_model(model)
    options = checkpoint.progress.get("game_options", {}) if checkpoint.game == game.name else {}
    if game.kind == "profile" and not wholly:
        options = {key: value for key, value in options.items() if key.startswith(("view.", "actions."))}
    # A model file must not choose which program is started or which code is run.
    options = {key: value for key, value in options.items() if key.split(".")[0] not in ("window", "reward")}
    return Game(game.source, options | game.options) if options else game


def _checked(job: Job, game: Game) -> Job:
    """Refuses flags that do not suit the game or each other."""
    settings = job.settings
    hotkeys = [key for key in (settings.hotkey_pause, settings.hotkey_stop, settings.hotkey_take_over) if key]
    if len(set(hotkeys)) < len(hotkeys):
        raise UserError(f"Two hotkeys are the same key: {', '.join(hotkeys)}. Rebind one with --set hotkey_NAME=KEY.")
    if job.demos:
        open_demonstrations(job.demos, game.profile, game.spec)
    if job.record and job.ray:
        raise UserError("--record cannot go with --ray: the frames never leave the nodes.")
    if job.record:
        check_record_folder(job.record, game)
    if job.opponent is not None:
        job = job.model_copy(update={"opponent": check_opponent(job, game)})
    several = job.instances > 1 or job.ray is not None
    if game.profile is None:
        if several:
            raise UserError("--instances and --ray are for games in a window. A simulation already runs flat out.")
        return job
    Rewards(game.profile)
    if several and not game.profile.tables.window.launch:
        raise UserError(f"{game.profile.source}: window.launch is needed to start several copies of the game.")
    return job.model_copy(update={"headless": True}) if several else job
