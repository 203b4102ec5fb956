"""The object agent with one mechanism switched off, and the games on which that is tried."""

from types import SimpleNamespace
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np

from benchmarks.suite.catalog import ABLATION_STEPS
from bot.agents.objects.dynamics import fit_dynamics
from bot.agents.objects.maze import fit_maze
from bot.agents.objects.places import fit_home
from bot.agents.objects.route_search import _safety
from bot.agents.objects.routes import RouteFinder
from bot.agents.objects.shots import _hits
from bot.tracking.table import POSITION

_OBJECTS = "bot.agents.objects"


class Ablation(NamedTuple):
    description: str
    games: tuple[str, ...]
    patch: Any
    steps: int = ABLATION_STEPS  # of a simulated game


def _no_corrections(residuals, codes, situations):
    from bot.agents.objects.motion import _SITUATIONS

    return np.zeros((codes.shape[1], _SITUATIONS), np.float32), residuals


def _no_walls(sightings, kinds, player):
    return np.full((kinds, 2), -1e4, np.float32), np.full((kinds, 2), 1e4, np.float32)


def _no_split(tracker, pixels, blobs):
    return pixels, np.zeros(len(blobs), bool)


def _no_kills(*arguments):
    hits, kills = _hits(*arguments)
    return hits, np.zeros_like(kills)


def _no_finer_kinds(objects, rng, radius):
    from bot.agents.objects.kinds import find_kinds

    return find_kinds(objects, rng)


def _straight_routes(player, goals, *_):
    return np.abs(goals[:, POSITION] - player.position).sum(1), goals[:, POSITION]


def _strongest_keys(actions, lift):
    return lift.argmax(0)


def _no_pending_keys(finder, player, pending, foreseen=RouteFinder._foreseen):
    return foreseen(finder, player, [])


def _lasting_home(player, outcomes, good_touches):
    return fit_home(player, SimpleNamespace(gains=outcomes.gains, is_barren=False), good_touches)


ABLATIONS = {
    "splitting": Ablation(
        "Keeping apart things that touch",
        ("Breakout", "Impact", "Gold", "Pong", "Cross", "Fruits", "Hunt", "Asterix", "Seaquest", "Boxing"),
        patch("bot.tracking.tracker.Tracker._split", _no_split),
    ),
    "corrections": Ablation(
        "Corrections to the linear motion model",
        ("Aviate", "Jump"),
        patch(f"{_OBJECTS}.motion._median_polish", _no_corrections),
    ),
    "bounces": Ablation("Bounces off walls", ("Bounce", "Impact"), patch(f"{_OBJECTS}.courses._walls", _no_walls)),
    "rebounds": Ablation(
        "Telling a ball's rebound from a near miss", ("Pong", "Bounce"), patch(f"{_OBJECTS}.events._USUAL_REBOUND", 1)
    ),
    "acceleration": Ablation(
        "Acceleration of other things",
        ("Explode",),
        patch(f"{_OBJECTS}.courses._accelerations", lambda _, kinds: np.zeros((kinds, 2), np.float32)),
    ),
    "dating": Ablation(
        "Dating a loss back to its cause",
        ("Asterix", "Seaquest"),
        patch(f"{_OBJECTS}.outcomes.find_causes", lambda shown, *_: shown),
    ),
    "icons": Ablation(
        "Leaving icons out of the search for the player",
        ("pacman4console",),
        patch(f"{_OBJECTS}.sightings.Sightings.without_icons", lambda sightings: sightings),
    ),
    "shots": Ablation("Shots and aiming", ("Seaquest",), patch(f"{_OBJECTS}.fitting.find_shots", lambda *_: [])),
    "home": Ablation("Heading for the place that pays", ("Freeway", "Explode"), patch(f"{_OBJECTS}.homing._HOMING", 0)),
    "solids": Ablation("Solid things", ("xjump",), patch(f"{_OBJECTS}.fitting.fit_solids", lambda *_: None)),
    "progress": Ablation(
        "Heading the way that pays",
        ("xjump",),
        patch(f"{_OBJECTS}.fitting.fit_progress", lambda *_: np.zeros(2, np.float32)),
    ),
    "doubles": Ablation(
        "Telling the player from things like it", ("nsnake",), patch(f"{_OBJECTS}.player.find_kinds", _no_finer_kinds)
    ),
    "sprite": Ablation("A detector for a player in a crowd", ("Boxing",), patch(f"{_OBJECTS}.learning._WELL_SEEN", 0)),
    "streams": Ablation(
        "Shots that cannot be followed one by one", ("geki2",), patch(f"{_OBJECTS}.shots.find_stream", lambda *_: None)
    ),
    "mazes": Ablation("Routes through a maze", ("MsPacman",), patch(f"{_OBJECTS}.fitting.fit_maze", lambda *_: None)),
    "steering": Ablation(
        "Turn and thrust", ("vectoroids",), patch(f"{_OBJECTS}.fitting.find_steered_player", lambda *_: None)
    ),
    "rivals": Ablation(
        "Preferring the player to kinds that show beside it", ("vectoroids",), patch(f"{_OBJECTS}.player._OFTEN", 1)
    ),
    "q-function": Ablation(
        "The Q-function, over 20,000 steps",
        ("Boxing",),
        patch(f"{_OBJECTS}.learning._FIRST_Q_FUNCTION", np.inf),
        20_000,
    ),
    "curiosity": Ablation(
        "Shooting at kinds that have seldom been hit", ("Seaquest",), patch(f"{_OBJECTS}.lookahead._CURIOSITY", 0)
    ),
    "touch-curiosity": Ablation(
        "Touching what has not been tried", ("Cross", "Impact"), patch(f"{_OBJECTS}.lookahead._TOUCH_CURIOSITY", 0)
    ),
    "wariness": Ablation(
        "Avoiding what a gunner has not touched safely",
        ("dodgindiamond2", "xsoldier"),
        patch(f"{_OBJECTS}.lookahead.WARINESS", 0),
    ),
    "rear": Ablation(
        "Keeping a gunner back",
        ("dodgindiamond2", "xsoldier"),
        patch(f"{_OBJECTS}.homing._home", lambda model: (model.home[:2], model.home[2].repeat(2))),
    ),
    "flight": Ablation(
        "Knowing the player's shots by their flight",
        ("wing",),
        patch(f"{_OBJECTS}.shots.Shots.among", lambda _, rows, player: np.zeros(len(rows), bool)),
    ),
    "kills": Ablation("Counting the hits that destroy a thing", ("wing",), patch(f"{_OBJECTS}.shots._hits", _no_kills)),
    "edges": Ablation(
        "Pressing on past an edge that has not stopped the player",
        ("Cross", "Meadow"),
        patch(f"{_OBJECTS}.edges.EdgeExplorer.visit", lambda _, motion, *rest: motion),
    ),
    "variants": Ablation(
        "Varying the last best plan",
        ("Asterix", "Seaquest"),
        patch(f"{_OBJECTS}.plans.Plans.propose", lambda plans, _: plans._simple),
    ),
    "sight": Ablation(
        "Keeping the player in sight, over 20,000 steps",
        ("Pong",),
        patch(f"{_OBJECTS}.fitting.hiding_edges", lambda *_: False),
        20_000,
    ),
    "serves": Ablation(
        "Telling a served ball from a shot", ("kbreakout",), patch(f"{_OBJECTS}.shots._COMING_BACK", np.inf)
    ),
    "clock": Ablation(
        "Spreading a clock's points evenly",
        ("kollision", "Runner"),
        patch(f"{_OBJECTS}.outcomes._is_clock", lambda *_: False),
    ),
    "pursuit": Ablation("Going after far things", ("mousetrap",), patch(f"{_OBJECTS}.homing._SLOW", 0)),
    "roaming": Ablation("Visiting marks in the scenery", ("mousetrap",), patch(f"{_OBJECTS}.homing._ROAMING", 0)),
    "looks": Ablation(
        "Finding a ship of several looks by its shots",
        ("maelstrom",),
        patch(f"{_OBJECTS}.steering._by_its_shots", lambda *_: None),
    ),
    "obedience": Ablation(
        "Knowing the player by how it obeys",
        ("Asterix", "Rescue"),
        patch(f"{_OBJECTS}.obedience._OBEYS", np.inf),
    ),
    "dynamics": Ablation(
        "A network for motion among solid things, with less trust in the best plan",
        ("xjump",),
        patch(f"{_OBJECTS}.fitting.fit_dynamics", lambda *_: None),
    ),
    "trails": Ablation(
        "Cutting a snake into its head and pieces",
        ("Snake",),
        patch("bot.tracking.trails.Trails.cut", lambda *_: None),
    ),
    "fatal-edges": Ablation(
        "Finding where an edge is really fatal",
        ("nsnake", "Snake"),
        patch(f"{_OBJECTS}.fitting.with_fatal_edges", lambda *_: None),
    ),
    "hazards": Ablation(
        "Deadly places", ("Vortexion", "Berzerk", "Pit"), patch(f"{_OBJECTS}.fitting.fit_hazards", lambda *_: None)
    ),
    "slow-games": Ablation("A slow beat", ("SlowSnake",), patch(f"{_OBJECTS}.learning.longest_wait", lambda _: 0)),
    "respawns": Ablation(
        "Seeing lost lives that the game does not report",
        ("Flappy",),
        patch(f"{_OBJECTS}.fitting.with_respawns", lambda history, _: history),
    ),
    "disobedience": Ablation(
        "Dating a loss by when the keys stopped working",
        ("Flappy",),
        patch(f"{_OBJECTS}.fitting.obeyed_steps", lambda *_: 0),
    ),
    "leaps": Ablation(
        "Leaving leaps out of the search for the player", ("Flappy",), patch(f"{_OBJECTS}.player._LEAP", np.inf)
    ),
    "taps": Ablation(
        "Plans of timed taps, for a game of one key", ("Flappy", "Aviate"), patch(f"{_OBJECTS}.plans.TAPPED_MOVES", 0)
    ),
    "astray": Ablation(
        "Less berth across a thing's course than along it",
        ("Flappy", "Shooter", "Drive"),
        patch(f"{_OBJECTS}.lookahead._ASTRAY", 1),
    ),
    "following": Ablation(
        "Shots that fly whichever way the player last walked",
        ("Horde",),
        patch(f"{_OBJECTS}.departures._GUNS", 2),
    ),
    "ducking": Ablation(
        "Taking a ducking player to be upright", ("Runner",), patch(f"{_OBJECTS}.following._DUCKED", 0)
    ),
    "floor": Ablation(
        "Keys that work only on the floor", ("Runner",), patch(f"{_OBJECTS}.player._on_floors", lambda _: [])
    ),
    "lane": Ablation(
        "Taking the player's lane from the things that obey",
        ("Runner",),
        patch(f"{_OBJECTS}.player._on_obedient_tracks", lambda tracks, _: tracks > 0),
    ),
    "hops": Ablation(
        "Telling a player that hops from an icon", ("Lanes",), patch(f"{_OBJECTS}.sightings._HOP", np.inf)
    ),
    "poses": Ablation("Looks that the player turns into", ("Runner",), patch(f"{_OBJECTS}.player._POSE", 1)),
    "paying-ends": Ablation("A loss at an end that pays", ("Runner",), patch(f"{_OBJECTS}.outcomes._OFTEN", 1)),
    "shading": Ablation(
        "Following a maze's floor through its shading", ("kapman",), patch(f"{_OBJECTS}.floorplan._SMOOTH", (0, 0, 0))
    ),
    "shakes": Ablation(
        "Undoing a shake of the picture",
        ("Vortexion", "MegaWing", "Caverns"),
        patch("bot.tracking.background._LONGEST_SHAKE", 0),
    ),
    "new-parts": Ablation(
        "Taking up a level that changes in part",
        ("MegaWing", "Berzerk", "Caverns"),
        patch("bot.tracking.background._NEW_PART_SHARE", 1),
    ),
    "last-falls": Ablation(
        "Leaving a dead player's fall out of its motion", ("Flappy",), patch(f"{_OBJECTS}.motion._LONG_FALL", 1000)
    ),
    "fixtures": Ablation(
        "Walls and platforms that never move",
        ("Rooms", "Ledges", "Caverns"),
        patch(f"{_OBJECTS}.fitting.meets_fixtures", lambda *_: False),
    ),
    "waypoints": Ablation(
        "Routes round walls",
        ("Rooms",),
        patch(f"{_OBJECTS}.waypoints._routes", _straight_routes),
    ),
    "stuck": Ablation(
        "Giving up a goal when stuck", ("Ledges", "Caverns"), patch(f"{_OBJECTS}.waypoints.Navigator._watch")
    ),
    "misplaced": Ablation(
        "Relearning the background after a scroll", ("Caverns",), patch("bot.tracking.background._SCROLLING", 0)
    ),
    "penalties": Ablation(
        "Choosing the ridge penalty in the search for the player",
        ("Frostbite", "Hero"),
        patch(f"{_OBJECTS}.regression._PENALTIES", (0.5, 1e9)),
    ),
    "holding": Ablation(
        "Holding keys in the search for the player", ("Qbert",), patch(f"{_OBJECTS}.policy._SEARCHING_HOLD", 1)
    ),
    "lining-up": Ablation(
        "Aiming only at what the gun can be lined up with",
        ("dodgindiamond2",),
        patch(f"{_OBJECTS}.shots.Shots.may_hit", lambda *_: True),
    ),
    "plain-keys": Ablation(
        "Preferring plain keys to diagonals in a maze",
        ("MsPacman", "Alien"),
        patch(f"{_OBJECTS}.maze._keys", _strongest_keys),
    ),
    "reversals": Ablation(
        "Timing a maze's keys by turns back", ("MsPacman",), patch(f"{_OBJECTS}.maze._FEWEST_REVERSALS", np.inf)
    ),
    "new-pellets": Ablation(
        "Seeing the pellets that a new game puts back",
        ("MsPacman", "Labyrinth"),
        patch(f"{_OBJECTS}.floorplan._without", lambda boxes, picture, scenery: scenery),
    ),
    "patterns": Ablation(
        "Telling a pattern on a maze's floor from pellets",
        ("hannah",),
        patch(f"{_OBJECTS}.floorplan._PATTERN_SHARE", 1),
    ),
    "pacing": Ablation(
        "Trying the walls after pacing to and fro",
        ("njam",),
        patch(f"{_OBJECTS}.routes.RouteFinder._is_pacing", lambda *_: False),
    ),
    "wide-corridors": Ablation(
        "Measuring how wide a maze's corridors are", ("Labyrinth",), patch(f"{_OBJECTS}.floorplan._REACH", (2, 2))
    ),
    "roll-outs": Ablation(
        "The motion network away from solid things",
        ("Flappy", "LiveBird", "Runner"),
        patch(f"{_OBJECTS}.dynamics._BETTER", 0),
    ),
    "waiting": Ablation(
        "Trying keys when nothing moves",
        ("LiveBird",),
        patch(f"{_OBJECTS}.standstills.StandstillWatch.is_waiting", lambda *_: False),
    ),
    "halts": Ablation(
        "Dating a loss back to where all else halted",
        ("LiveBird",),
        patch(f"{_OBJECTS}.fitting.halted_steps", lambda *_: False),
    ),
    "flying": Ablation(
        "A player that flies waits in the middle, and has no Q-function",
        ("Flappy", "LiveBird"),
        patch(f"{_OBJECTS}.fitting.is_airborne", lambda *_: False),
    ),
    "near-edges": Ablation(
        "Counting a deadly edge only when it is near",
        ("SlowSnake", "Snake"),
        patch(f"{_OBJECTS}.lookahead.turns_at_once", lambda *_: False),
    ),
    "forecasts": Ablation(
        "A network that forecasts where things go",
        ("trex-rush", "DemonAttack", "Phoenix"),
        patch(f"{_OBJECTS}.fitting.fit_forecaster", lambda *_: None),
    ),
    "fine-plans": Ablation(
        "Plans timed to the step, for three moves or fewer",
        ("trex-rush",),
        patch(f"{_OBJECTS}.plans._FINE_SWITCHES", (1, 3, 6, 12)),
    ),
    "resting": Ablation(
        "Taking the floor from where the player rests", ("trex-rush",), patch(f"{_OBJECTS}.motion._RESTING", 1)
    ),
    "edge-stops": Ablation(
        "Taking no stop at an edge for a solid thing",
        ("trex-rush",),
        patch(f"{_OBJECTS}.solids._short_of_edges", lambda positions, seen: np.ones((len(seen), 4), bool)),
    ),
    "untouched-passes": Ablation(
        "Blaming a thing's touch, and not its passing",
        ("trex-rush",),
        patch(f"{_OBJECTS}.contacts._untouched_passes", lambda events: events.passes),
    ),
    "food": Ablation(
        "Keeping food out of a snake's head",
        ("greedy-snake",),
        patch("bot.tracking.trails.Trails._lay_there", lambda _, at, codes: codes < 0),
    ),
    "paying-shots": Ablation(
        "Choosing the shots that pay", ("Assault",), patch(f"{_OBJECTS}.departures._MOST_VOLLEYS", 1)
    ),
    "chosen-stops": Ablation(
        "Taking no stop that the player chose for a wall",
        ("RoadRunner", "JourneyEscape"),
        patch(f"{_OBJECTS}.solids._meant_to_go_on", lambda *_: True),
    ),
    "doubt": Ablation(
        "Looking again if what is followed ignores the keys",
        ("rockdodger",),
        patch(f"{_OBJECTS}.sprite.learning.SpriteLearner.is_doubtful", lambda *_: False),
    ),
    "camera": Ablation(
        "A view that follows the player",
        ("Prairie",),
        patch(f"{_OBJECTS}.learning.keys_move_view", lambda *_: False),
    ),
    "moving-patches": Ablation(
        "Seeing things that have the ground's colours",
        ("freedroid", "kobodeluxe", "Tiles", "Prairie"),
        patch("bot.tracking.ground._sprites", lambda *_: np.zeros(0, np.int64)),
    ),
    "wandering": Ablation(
        "Keeping to one way when nothing is in sight",
        ("Desert", "Prairie"),
        patch(f"{_OBJECTS}.roaming.Wanderer.goal", lambda *_: None),
    ),
    "pending-keys": Ablation(
        "Starting a route where the keys already sent will lead",
        ("MsPacman", "Labyrinth"),
        patch(f"{_OBJECTS}.routes.RouteFinder._foreseen", _no_pending_keys),
    ),
    "failed-ways": Ablation(
        "Giving up a way that does not move the player",
        ("MsPacman", "Alien"),
        patch(f"{_OBJECTS}.routes.RouteFinder._failed", lambda *_: [False] * 4),
    ),
    "dead-ends": Ablation(
        "Entering a dead end if there is time to come out",
        ("MsPacman", "Labyrinth"),
        patch(f"{_OBJECTS}.route_search._safety", lambda lengths, _, *rest: _safety(lengths, 0, *rest)),
    ),
    "known-maze": Ablation(
        "Keeping a known maze",
        ("MsPacman", "Labyrinth"),
        patch(f"{_OBJECTS}.fitting.fit_maze", lambda *arguments: fit_maze(*arguments[:-1], None)),
    ),
    "enemy-fire": Ablation(
        "Telling enemy fire from the player's own", ("Phoenix",), patch(f"{_OBJECTS}.shots._ONCOMING", 1)
    ),
    "turning-guns": Ablation(
        "Telling a gun that turns from a fixed one",
        ("Seaquest",),
        patch(f"{_OBJECTS}.departures._FEWEST_TURNED", (np.inf, 0)),
    ),
    "slight-risks": Ablation(
        "Ignoring a slight risk from a familiar kind",
        ("Phoenix", "Seaquest"),
        patch(f"{_OBJECTS}.contacts._FAMILIAR", np.inf),
    ),
    "any-lead": Ablation(
        "Keeping the motion network while it has any lead",
        ("LiveBird", "Runner"),
        patch(f"{_OBJECTS}.fitting.fit_dynamics", lambda *arguments: fit_dynamics(*arguments[:-1])),
    ),
    "leaving": Ablation(
        "Leaving a place that has stopped paying",
        ("Meadow", "Rooms"),
        patch(f"{_OBJECTS}.fitting.fit_home", _lasting_home),
    ),
}
