"""Fitting a world model to the memory: first the player and its motion, and then all that depends on them."""

from functools import partial
from itertools import takewhile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.actions import ActionSet
from bot.agents.objects.camera import central_player
from bot.agents.objects.contacts import NOTABLE, ContactValues, fit_contacts
from bot.agents.objects.courses import fit_courses
from bot.agents.objects.dynamics import fit_dynamics
from bot.agents.objects.edges import hiding_edges, revise_edges, with_fatal_edges, with_open_edges
from bot.agents.objects.events import EDGES, Events, find_events
from bot.agents.objects.following import PlayerState, follow_through
from bot.agents.objects.forecasts import fit_forecaster
from bot.agents.objects.hazards import fit_hazards
from bot.agents.objects.kinds import find_kinds
from bot.agents.objects.maze import Maze, fit_maze
from bot.agents.objects.memory import History
from bot.agents.objects.motion import (
    Floats,
    Motion,
    acting,
    distinct_moves,
    fit_motion,
    pointer_motion,
    wanted_positions,
)
from bot.agents.objects.obedience import obeyed_steps
from bot.agents.objects.outcomes import Outcomes, judge
from bot.agents.objects.places import fit_home, fit_progress
from bot.agents.objects.plans import TAPPED_MOVES
from bot.agents.objects.player import PlayerAppearance, player_candidates
from bot.agents.objects.respawns import with_respawns
from bot.agents.objects.shots import find_shots, fit_shots, is_ball, shot_kinds
from bot.agents.objects.sightings import Sightings
from bot.agents.objects.solids import Solids, fit_solids, room_through, scrolling
from bot.agents.objects.standstills import halted_steps
from bot.agents.objects.steering import SteeredPlayer, find_steered_player
from bot.agents.objects.terrain import Terrain, has_weight, is_airborne, meets_fixtures
from bot.agents.objects.triggers import key_values
from bot.agents.objects.world_model import WARINESS, WorldModel, is_wary, pointer_state
from bot.tracking.table import camera_move, picture_size, view_follows, with_fixtures
from bot.tracking.trails import is_head

_POINTER_EVIDENCE = 3.5  # standard errors by which pointing at some kind must matter, for the pointer to be the player
_HARMFUL = 0.2  # of a life
_EARLY = 750  # steps


class Fit(NamedTuple):
    """A model, and the history as it sees it."""

    model: WorldModel
    player: PlayerState
    outcomes: Outcomes
    unexplained: float  # the share of the gains that come with no touch or hit that pays


class _Control(NamedTuple):
    """A finding of what the actions move, and how."""

    appearance: PlayerAppearance | None
    player: PlayerState
    motion: Motion
    solids: Solids | None = None
    maze: Maze | None = None
    steered: SteeredPlayer | None = None


def fit_world(history: History, actions: ActionSet, last: WorldModel | None, rng: np.random.Generator) -> Fit | None:
    """None when there is no player to be found. Fixtures count only if they stop it."""
    if view_follows(history.objects[-1]):
        return _fit_followed(history, actions, last, rng)
    if _is_among_fixtures(history, actions, last, rng):
        whole = history._replace(objects=with_fixtures(history.objects))
        if fit := _fit_objects(whole, actions, last, rng, True):
            terrain = Terrain(has_weight(history, fit.player, fit.model.motion))
            return fit._replace(model=fit.model._replace(terrain=terrain))
    return _fit_objects(history, actions, last, rng, False)


def _fit_followed(
    history: History, actions: ActionSet, last: WorldModel | None, rng: np.random.Generator
) -> Fit | None:
    """For a view that follows the player. No place in the picture means anything there."""
    kinds = find_kinds(history.objects, rng)
    sightings = Sightings(history, kinds)
    if (appearance := central_player(history, sightings, kinds)) is None:
        return None
    player = follow_through(history, appearance, camera_move(history.objects))
    pushes = last.motion.move(player, *acting(history, actions, int(last.motion.delay))) if last else None
    solids = fit_solids(history, sightings, len(kinds), player, pushes, pushes is not None)
    player = player._replace(room=room_through(sightings, player, solids))
    if (motion := fit_motion(told := with_respawns(history, player), player, actions, True)) is None:
        return None
    fit = _fit_rest(actions, sightings, kinds, last, rng, told, _Control(appearance, player, motion, solids))
    terrain = Terrain(has_weight(history, player, motion)) if solids else None
    return fit._replace(model=fit.model._replace(hazards=None, terrain=terrain))


def _is_among_fixtures(history: History, actions: ActionSet, last: WorldModel | None, rng: np.random.Generator) -> bool:
    if last is None or last.player is None or last.maze or last.steering:
        return False
    return bool(last.terrain and last.solids) or meets_fixtures(history, actions, last.player, last.motion, rng)


def _fit_objects(
    history: History, actions: ActionSet, last: WorldModel | None, rng: np.random.Generator, has_fixtures: bool
) -> Fit | None:
    kinds = find_kinds(history.objects, rng)
    sightings, size = Sightings(history, kinds), picture_size(history.objects[-1])
    if not len(sightings.steps):
        return None
    fit = partial(_fit_rest, actions, sightings, kinds, last, rng)
    if not actions.has_pointer and (steered := find_steered_player(history, sightings, kinds, actions)):
        return fit(
            with_respawns(history, steered.player),
            _Control(steered.appearance, steered.player, steered.motion, steered=steered),
        )
    for appearance in player_candidates(history, sightings, kinds, actions, last.player if last else None, rng):
        player = follow_through(history, appearance)
        solids = None
        if not actions.has_pointer:
            pushes = last.motion.move(player, *acting(history, actions, int(last.motion.delay))) if last else None
            solids = fit_solids(history, sightings, len(kinds), player, pushes, has_fixtures)
        if solids:
            scroll = scrolling(history.objects[history.earlier(1)], history.objects, kinds, solids, has_fixtures)
            player = follow_through(history, appearance, scroll) if scroll.any() else player
        player = player._replace(room=room_through(sightings, player, solids))
        is_snake = is_head(appearance.appearances).any()  # routes would lead it into itself
        maze = None if is_snake else fit_maze(history, player, actions, last.maze if last else None)
        # Walls make any player's motion erratic. And a rough model of the last player is better than a stale one.
        sure = maze is not None or appearance.is_sprite or (last is not None and appearance is last.player)
        told = with_respawns(history, player)
        if motion := fit_motion(told, player, actions, sure):
            return fit(told, _Control(appearance, player, with_open_edges(motion, told, player, actions), solids, maze))
    if not actions.has_pointer:
        return None
    fits = [
        fit(
            history,
            _Control(None, pointer_state(acting(history, actions, delay)[1][1]), pointer_motion(actions, size, delay)),
        )
        for delay in (0, 1, 2)
    ]
    best = max(fits, key=lambda each: each.model.contacts.evidence.max() - int(each.model.motion.delay))
    # Of many kinds, one always seems to matter a little by chance. Only real evidence grows with the play.
    needed = _POINTER_EVIDENCE * np.clip(len(history.rewards) / _EARLY, 1, 2.5) ** 0.5
    return best if best.model.contacts.evidence.max() > needed else None


def _fit_rest(
    actions: ActionSet,
    sightings: Sightings,
    kinds: Floats,
    last: WorldModel | None,
    rng: np.random.Generator,
    history: History,
    control: _Control,
) -> Fit:
    """What everything is worth to this player."""
    (appearance, player, motion, solids, maze, steered), size = control, picture_size(history.objects[-1])
    wanted = wanted_positions(motion, history, player, actions)
    events = find_events(history, sightings, len(kinds), player, motion, wanted)
    obeyed = obeyed_steps(history, player, motion, wanted) if appearance and not (maze or steered) else 0
    # A ball is lost a fixed time after it was last hit, but not because of that.
    halted = halted_steps(sightings, player, obeyed)
    outcomes = judge(history, player.slot >= 0, events.touches * ~events.rebounding, obeyed, halted)
    if wider := with_fatal_edges(motion, player, wanted, outcomes):
        motion, events = wider, find_events(history, sightings, len(kinds), player, wider, wanted)
    used, steering = actions.combination_of(history.actions), steered.steering if steered else None
    if steered:
        moves, volleys = steered.steering.moves(used), [steered.volley]
    else:
        all_alike = np.zeros(len(motion.late), np.int64)
        moves = all_alike if actions.has_pointer else distinct_moves(motion, player, used, rng)
        volleys = find_shots(sightings, len(kinds), player, size, len(set(moves)) < len(moves)) if appearance else []
    shots, by_shots, flying = None, np.zeros_like(outcomes.gains), np.zeros(len(sightings.rows), bool)
    volleys = list(takewhile(lambda each: not is_ball(each, sightings, player, events.rebounding), volleys))
    if volleys:
        shots, by_shots, flying = fit_shots(history, sightings, kinds, player, actions, outcomes.gains, volleys)
    own_shots, shared = shot_kinds(sightings, len(kinds), flying, shots)
    if (shared & events.rebounding).any():  # enemy fire that ends as a shot sets out looks like a rebound
        events = find_events(history, sightings, len(kinds), player, motion, wanted, shared)
    own_shots &= ~events.rebounding
    events.touches[:, own_shots] = 0
    events.overlaps[:, shared] = events.touches[:, shared]  # the player's own lie on it as they leave
    contacts = fit_contacts(history, events, kinds, outcomes, by_shots, is_wary(shots, steering, maze))
    contacts.values[: len(kinds)] *= ~own_shots
    contacts.doubts[: len(kinds)] *= ~own_shots
    is_barren, is_paddle = outcomes.is_barren, _is_paddle(motion, contacts, events)
    revise_edges(contacts, events.edges.sum(0), hiding_edges(player, motion), is_barren, is_paddle)
    courses = fit_courses(sightings, len(kinds), player)
    progress = fit_progress(history, player, player.scroll, outcomes.gains)
    progress *= appearance is not None
    good = np.where(contacts.values > NOTABLE * np.abs(contacts.values).max(), contacts.values, 0)
    home = fit_home(player, outcomes, events.touches @ good[: len(kinds)])
    keys = key_values(history, actions, moves, outcomes.worth)
    model = WorldModel(kinds, moves, home, progress, appearance, motion, contacts, courses, shots, solids, keys)
    living, dynamics = player._replace(slot=np.where(outcomes.dying, -1, player.slot)), None
    if not (maze or steered or actions.has_pointer):
        dynamics = fit_dynamics(history, living, motion, actions, rng, bool(last and last.dynamics))
    model = model._replace(maze=maze, steering=steering, is_barren=is_barren, dynamics=dynamics)
    if appearance and not (maze or solids or view_follows(history.objects[-1])):  # the ground may scroll
        model = model._replace(forecaster=fit_forecaster(history, sightings, living, courses, _interest(model), rng))
    if appearance and not is_paddle:
        alive = living.slot >= 0
        losses = _unexplained_losses(outcomes, events, contacts)
        flies = len(set(moves)) == TAPPED_MOVES and is_airborne(history, living, motion)
        model = model._replace(hazards=fit_hazards(wanted[alive], losses[alive], size), flies=flies)
    paying = np.column_stack([events.touches, events.edges]) @ good + by_shots
    # A paddle's points come from wherever its ball goes next.
    return Fit(model, player, outcomes, 0 if is_paddle else outcomes.unexplained_by(paying))


def _interest(model: WorldModel) -> Floats:
    """How much it matters where each kind goes."""
    contacts, shots = model.contacts, model.shots
    interest = np.abs(contacts.values[:-EDGES]) + (np.abs(shots.values) if shots else 0)
    interest += WARINESS * contacts.doubts[:-EDGES] * is_wary(shots, model.steering, model.maze)
    return np.asarray(interest * (interest > NOTABLE * interest.max()))


def _unexplained_losses(outcomes: Outcomes, events: Events, contacts: ContactValues) -> NDArray[np.bool_]:
    hurts = np.column_stack([events.touches, events.edges]) @ (contacts.values < -_HARMFUL)
    return outcomes.losses & (np.convolve(hurts, np.ones(3), "same") < 0.5)


def _is_paddle(motion: Motion, contacts: ContactValues, events: Events) -> bool:
    """Whether the player slides along one axis, and gains by returning a ball."""
    balls = contacts.values[:-EDGES][events.rebounding] > NOTABLE * np.abs(contacts.values).max()
    return bool(balls.any() and motion.has_one_axis)
