"""Mean scores of simple players. `python -m tests.practice.scores` prints the table in docs/practice-games.md."""

import numpy as np

from bot.practice.catalog import find_game

VARIANTS = [
    ("catch", {}),
    ("reaction", {}),
    ("gallery", {}),
    ("beacon", {}),
    ("beacon", {"mode": "attack"}),
    ("jumper", {}),
    ("jumper", {"difficulty": "medium"}),
    ("jumper", {"difficulty": "hard"}),
    ("pong", {}),
]
OTHER_VIEWS = [("beacon", {"view": "planes"}), ("jumper", {"color": True, "rotate": 270, "reward": 4})]


def new_game(name, seed=0, **options):
    game_type, checked = find_game(name, options)
    return game_type(checked, np.random.default_rng(seed))


def finished_games(name, options, player, games):
    for seed in range(games):
        game = new_game(name, seed, **options)
        while not game.ended:
            game.step(player(game))
        yield game


def mean_score(name, options, player, games):
    return float(np.mean([game.score for game in finished_games(name, options, player, games)]))


def best_constant_score(name, options, games):
    choices = range(new_game(name, **options).head.size)
    return max(mean_score(name, options, lambda _, choice=choice: choice, games) for choice in choices)


def random_player():
    rng = np.random.default_rng(1_000_000)  # no game's seed
    return lambda game: int(rng.integers(game.head.size))


def expert(game):
    return game.expert()


def late_expert():
    """The expert, with each choice arriving a step late, as it may through a screen."""
    queue = []

    def player(game):
        if game.steps == 0:
            queue[:] = [0]
        queue.append(game.expert())
        return queue.pop(0)

    return player


def print_table(games=200):
    for name, options in VARIANTS:
        scores = [
            mean_score(name, options, random_player(), games),
            best_constant_score(name, options, 20 if name == "beacon" else games),
            mean_score(name, options, expert, games),
            mean_score(name, options, late_expert(), games),
        ]
        print("|", ", ".join([f"`{name}`", *options.values()]), "|", *(f"{score:.1f} |" for score in scores))


if __name__ == "__main__":
    print_table()
