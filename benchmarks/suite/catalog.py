"""The suite's games, and the published results that they are compared with."""

from benchmarks.harness import REPOSITORY
from benchmarks.suite.examples import EXAMPLES

# Total reward in the first 10,000 steps, from table 1 of arXiv 2505.24784.
AXIOM = {
    "Aviate": -90, "Bounce": 27, "Cross": -68, "Drive": -49, "Explode": 180,
    "Fruits": 182, "Gold": 190, "Hunt": 206, "Impact": 189, "Jump": -55,
}  # fmt: skip
# After 20,000 steps, from the score files of BBF's authors (arXiv 2305.19452).
BBF = {"Asterix": 854, "Boxing": 28, "Breakout": 43, "Freeway": 20.7, "MsPacman": 1381, "Pong": -7, "Seaquest": 456}
# After 100,000 steps (arXiv 2108.13264).
DRQ = {"Boxing": 9.0, "Breakout": 19.8, "Pong": -9.1}

SHAPING = ["madbomber", "bugsquish", "xgalaga", "lbreakout2", "nsnake", "xjump", "vectoroids", "rockdodger"]
# These were unseen, until their first runs led to changes. Those runs are kept as GAME.first.SEED.json.
FORMERLY_UNSEEN = [
    "alienblaster", "aliens", "circuslinux", "cpgames-flappybird", "criticalmass", "dodgindiamond2",
    "excellent-bifurcation", "flappybird", "freedroid", "geki2", "gnome-breakout", "gnujump", "greedy-snake", "hannah",
    "kapman", "kbreakout", "kobodeluxe", "kollision", "maelstrom", "mousetrap", "nibbles", "ninvaders", "njam",
    "open-invaders", "pacman4console", "pangzero", "pgzero-asteroids", "pyxel-jump", "tecnoballz", "trex-rush", "vonsh",
    "wing", "xsoldier",
]  # fmt: skip
SHAPING += FORMERLY_UNSEEN
PROFILES = REPOSITORY / "benchmarks" / "profiles"  # of the games that do not ship
UNSEEN = sorted({path.parent.name for path in PROFILES.glob("*/game.toml")} - {*SHAPING})
GROUPS = {"gameworld": list(AXIOM), "atari": list(BBF), "real": SHAPING, "unseen": UNSEEN}
GROUPS["all"] = [game for games in GROUPS.values() for game in games]
# From the tests.
TINY = [
    "Desert", "Horde", "Labyrinth", "Lanes", "Ledges", "LiveBird", "Meadow", "Pit", "Prairie", "Rooms", "Runner",
    "SlowSnake", "Snake", "Tiles", "Tower",
]  # fmt: skip
FOR_ABLATIONS = [
    *EXAMPLES,
    *TINY,
    "Alien",
    "Assault",
    "Berzerk",
    "DemonAttack",
    "Frostbite",
    "Hero",
    "JourneyEscape",
    "Phoenix",
    "Qbert",
    "RoadRunner",
]

MINUTES = 20  # of a real game
LONG_GAMES = ["freedroid", "kobodeluxe"]  # random play gets as long as the agent, or it would end too few
ABLATION_STEPS, ABLATION_MINUTES = 5000, 6


def steps_for(game):
    """None for a real game."""
    if game in FOR_ABLATIONS:
        return ABLATION_STEPS
    return 10_000 if game in AXIOM else 100_000 if game in DRQ else 20_000 if game in BBF else None
