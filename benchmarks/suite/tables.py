"""The tables and the plot of docs/results.md, from the stored results."""

from statistics import fmean, median

from benchmarks.harness import REPOSITORY, load, write_table
from benchmarks.suite.ablations import ABLATIONS
from benchmarks.suite.catalog import (
    ABLATION_MINUTES,
    AXIOM,
    BBF,
    DRQ,
    FOR_ABLATIONS,
    FORMERLY_UNSEEN,
    MINUTES,
    SHAPING,
    UNSEEN,
)
from benchmarks.suite.real import constant_actions

LATE_SHARE = 0.5  # of a run: the games that end in it make its score
GOAL = 3  # times the baseline


def runs(game, agent):
    return list(load(f"suite/{game}.{agent}.*").values())


def number(value):
    return f"{value:,.1f}" if abs(value) < 100 else f"{value:,.0f}"


def late_score(games, end):
    """`games` holds the time at which each ended, and its score. If none ended late, the last before that counts."""
    so_far = [(time, score) for time, score in games if time <= end]
    return fmean([score for time, score in so_far if time > end * (1 - LATE_SHARE)] or [so_far[-1][1] if so_far else 0])


def real_score(run, minutes=MINUTES):
    """A game that was cut off by the end of the run counts if it had passed the others' mean already."""
    games = [(seconds, score) for _, score, seconds in run["curve"]]
    score, unfinished = late_score(games, minutes * 60), run.get("unfinished") or 0
    return late_score([*games, (minutes * 60, unfinished)], minutes * 60) if unfinished > score else score


def cell(scores, middle):
    if not scores:
        return "not run"
    return number(middle(scores)) + (f" ({'; '.join(map(number, scores))})" if len(scores) > 1 else "")


def row(game, measure, score_of, middle, rival, bar, agent="default"):
    ours, network = ([score_of(run) for run in runs(game, each)] for each in (agent, "ppo"))
    verdict = "" if not ours or bar is None else "yes" if middle(ours) >= bar else "no"
    return [game, measure, cell(ours, middle), cell(network, middle), rival, verdict]


def real_row(game, measure, agent="default"):
    random = [fmean(run["scores"]) for run in load(f"suite/{game}.random").values()]
    constant = [fmean(run["scores"]) for run in runs(game, "constant")]
    parts = [
        f"{name}: {number(max(scores))}" for name, scores in (("Random", random), ("best constant", constant)) if scores
    ]
    bar = GOAL * max(random + constant) if random and max(random + constant) > 0 else None  # 0 gives no ratio
    cells = row(game, measure, real_score, median, "; ".join(parts), bar, agent)
    if cells[-1] == "yes" and len(constant) < len(constant_actions(game)):
        cells[-1] = ""  # a constant action that has not been tried might score more
    return cells


def results():
    rows = [["Game", "Measure", "Default agent", "PPO alone", "Compared with", "Goal met"]]
    for game in UNSEEN:
        earlier = [real_row(game, "Unseen", "first")] if runs(game, "first") else []
        rows += [*earlier, real_row(game, "Unseen, again" if earlier else "Unseen")]
    rows += [real_row(game, "Unseen, then tuned on", "first") for game in FORMERLY_UNSEEN]
    rows += [real_row(game, "Tuned on") for game in SHAPING if runs(game, "default")]
    rows += [
        row(game, "Gameworld", lambda run: run["totals"][-1], fmean, f"AXIOM: {bar}", bar)
        for game, bar in AXIOM.items()
    ]
    for rival, bars, steps in (("BBF", BBF, 20_000), ("DrQ(eps)", DRQ, 100_000)):
        for game, bar in bars.items():
            score_of = lambda run, steps=steps: late_score(run["games"], steps)  # noqa: E731
            rows.append(row(game, f"Atari, {steps:,} steps", score_of, fmean, f"{rival}: {bar:,}", bar))
    return rows


def early_score(game, run, steps):
    if game in FOR_ABLATIONS:  # most pay about as much a step however well they are played, but end sooner
        return run["totals"][-1] / (len(run["games"]) + 1)
    if "totals" in run:
        return run["totals"][steps // 1000 - 1]
    return real_score(run, ABLATION_MINUTES)


def ablations():
    rows = [["Mechanism", "Game", "With it", "Without it"]]
    for name, ablation in ABLATIONS.items():
        for game in ablation.games:
            if lacking := runs(game, f"without-{name}"):
                whole = [run["with"] for run in lacking]
                without = [early_score(game, run, ablation.steps) for run in lacking]
                rows.append([ablation.description, game, cell(whole, fmean), cell(without, fmean)])
    return rows


def plot(game):
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(figsize=(6.4, 3.2), layout="constrained")
    for agent, label, colour in (("default", "The default agent", "C0"), ("ppo", "PPO alone", "C1")):
        for index, run in enumerate(runs(game, agent)):
            _, scores, seconds = zip(*run["curve"], strict=True)
            axes.plot([each / 60 for each in seconds], scores, ".-", color=colour, label=None if index else label)
    axes.set(xlabel="Minutes of play", ylabel="Final score of each game", title=game, xlim=(0, MINUTES))
    axes.legend(frameon=False)
    figure.savefig(REPOSITORY / "docs" / "images" / f"{game}-curve.png", dpi=100)


def write_tables():
    write_table("results.md", "suite", results())
    write_table("results.md", "ablations", ablations())
    plot("madbomber")
