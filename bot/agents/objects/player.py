"""Which object is the player: the one whose motion the actions explain."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.actions import ActionSet
from bot.agents.objects.kinds import FINE_RADIUS, RADIUS, find_kinds
from bot.agents.objects.memory import History
from bot.agents.objects.regression import errors_with_and_without
from bot.agents.objects.sightings import Sightings
from bot.tracking.table import (
    AGE,
    APPEARANCE,
    POSITION,
    SIZE,
    SPRITE_APPEARANCE,
    TRACK,
    VELOCITY,
    Objects,
    camera_move,
    picture_size,
    present,
    squared_distances,
    view_follows,
)

MAX_DELAY = 3  # steps between an action and its first effect
_FEWEST_SAMPLES, _MOST_SAMPLES = 50, 3000
_LEAST_SHARE, _LEAST_EVIDENCE = 0.06, 20
_LEAST_SCORE = 0.04
_MOST_CANDIDATES = 2
_RECENT = 500  # steps
_SINGLE = 1.4  # things of a kind in a picture, on average
_POSE = 0.25  # of the time of the things that obey: a kind that they turn into for so long is one of their looks
_LEAP = 4  # times a usual move
_OFTEN = 0.15  # of the steps
_RIM = 0.13  # of the picture
WORST_COST = 2.5  # of a row that is still taken for the player


class PlayerAppearance(NamedTuple):
    """How to pick the player out of a table."""

    appearances: NDArray[np.float32]  # one for each of its kinds
    doubts: NDArray[np.float32]  # for each of those: 0 for the surest
    lane: NDArray[np.float32]  # the x and y to which it keeps
    keeps_lane: NDArray[np.bool_]  # whether it does, on each axis
    icons: NDArray[np.float32]  # the places of still things that look like it, such as spare lives
    doubles: NDArray[np.float32] = np.zeros((0, 7), np.float32)  # appearances very near its own, of other things
    rivals: NDArray[np.float32] = np.zeros((0, 7), np.float32)  # kinds somewhat like it, which show beside it

    @classmethod
    def of_kinds(cls, sightings: Sightings, kinds: NDArray[np.float32], sureness: NDArray) -> "PlayerAppearance":
        """A player that may be anywhere. `sureness` is how surely each kind is one of its looks, from 0 to 1."""
        return _appearance(sightings, kinds, sureness, *np.zeros((2, 1, 2)))

    @property
    def is_sprite(self) -> bool:
        """Whether a detector picks it out."""
        return bool((self.appearances == SPRITE_APPEARANCE).all())

    def costs(self, objects: Objects) -> NDArray[np.float32]:
        """How unlike the player each row is."""
        distances = squared_distances(objects[..., APPEARANCE], self.appearances)
        unlike = (distances / 0.6 + self.doubts).min(-1)
        if len(self.rivals):
            unlike += 2 * (squared_distances(objects[..., APPEARANCE], self.rivals).min(-1) < distances.min(-1))
        # A player who is partly hidden keeps its colours. This cost is low enough only where the player just was.
        colours = squared_distances(objects[..., APPEARANCE][..., :3], self.appearances[:, :3])
        unlike = np.minimum(unlike, colours.min(-1) / 0.6 + WORST_COST + 0.4)
        astray = ((np.abs(objects[..., POSITION] - self.lane) - 3).clip(0, 8) / 2) @ self.keeps_lane.astype(np.float32)
        if len(self.icons):
            astray += 9 * (squared_distances(objects[..., POSITION], self.icons).min(-1) < 2)
        if len(self.doubles):
            astray += 9 * (squared_distances(objects[..., APPEARANCE], self.doubles).min(-1) < FINE_RADIUS**2)
        if view_follows(objects).any():
            astray += 9 * _left_behind(objects)
        return np.where(present(objects), unlike + astray, np.inf)


def _left_behind(objects: Objects) -> NDArray[np.bool_]:
    """Which rows are at an edge towards or from which the view moves. It would not do so for the player."""
    at_edge = np.abs(objects[..., POSITION] / picture_size(objects)[..., None, :] - 0.5) > 0.5 - _RIM
    return np.asarray((at_edge & (np.abs(camera_move(objects)) > 1)[..., None, :]).any(-1))


def player_candidates(
    history: History,
    sightings: Sightings,
    kinds: NDArray[np.float32],
    actions: ActionSet,
    last: PlayerAppearance | None,
    rng: np.random.Generator,
) -> Iterator[PlayerAppearance]:
    """The likeliest first. `last` is the earlier finding, which another kind must clearly beat."""
    detected = np.flatnonzero((sightings.rows[:, APPEARANCE] == SPRITE_APPEARANCE).all(1))
    if (sightings.steps[detected] > len(history.stretch) - _RECENT).sum() > _FEWEST_SAMPLES:
        lane = _lane(sightings.rows[detected, POSITION], sightings.rows[detected, VELOCITY])
        yield PlayerAppearance(SPRITE_APPEARANCE[None], np.zeros(1, np.float32), *lane, np.zeros((0, 2), np.float32))
    found = _candidates(history, sightings, kinds, actions, last)
    if not found or found[0].copies > _SINGLE:
        # The player may be one of several things that look much alike, such as the head of a snake.
        kinds = find_kinds(history.objects, rng, FINE_RADIUS)
        finer = _candidates(history, sightings.with_kinds(kinds), kinds, actions, last)
        found += [each for each in finer if each.moving_copies <= _SINGLE]
    for candidate in sorted(found, key=lambda each: -each.score)[:_MOST_CANDIDATES]:
        yield candidate.appearance
    if last is not None:
        yield last


def lone_things(sightings: Sightings, kinds: int, steps: int) -> Iterator[tuple[int, NDArray[np.int64]]]:
    """Each kind of which one thing often shows and seldom more, with its sighting at each step, or -1."""
    for kind in range(kinds):
        own, rows = np.flatnonzero(sightings.kinds == kind), np.full(steps, -1)
        own = own[np.argsort(np.abs(sightings.rows[own, VELOCITY]).max(1), kind="stable")]  # icons stand still
        rows[sightings.steps[own]] = own
        if steps / 4 < (rows >= 0).sum() > len(own) / _SINGLE:
            yield kind, rows


class _Candidate(NamedTuple):
    score: float
    copies: float  # how many of its kind show at once
    moving_copies: float  # the same, without icons
    appearance: PlayerAppearance


def _candidates(
    history: History,
    sightings: Sightings,
    kinds: NDArray[np.float32],
    actions: ActionSet,
    last: PlayerAppearance | None,
) -> list[_Candidate]:
    size = picture_size(history.objects[-1])
    past = [history.actions[history.earlier(age)] for age in range(MAX_DELAY + 1)]
    codes = np.column_stack([actions.codes[actions.combination_of(each)] for each in past])
    targets = np.stack([actions.cells[actions.cell_of(each)] * size for each in past], 1)
    positions = sightings.rows[:, POSITION]
    # A pointer is sent to things that stand still, so leaving those out would flatter what it chases.
    movers = sightings if actions.has_pointer else sightings.without_icons()
    copies, moving_copies = sightings.copies(len(kinds)), movers.copies(len(kinds))
    scores, moves, obedient = np.zeros(len(kinds)), {}, {}
    for kind in range(len(kinds)):
        before, now, after = (each[-_MOST_SAMPLES:] for each in _triples(movers, kind, history))
        if not actions.has_pointer:
            before, now, after = _without_leaps(positions, before, now, after)
        steps = sightings.steps[now]
        if (seen := len(np.unique(steps))) < _FEWEST_SAMPLES:
            continue
        old, new = positions[now] - positions[before], positions[after] - positions[now]
        limit = np.quantile(np.abs(new).max(1), 0.97) + 0.5  # tracking errors must not decide
        old, new = old.clip(-limit, limit), new.clip(-limit, limit)
        # Which way it goes shows the keys better where a few long moves, such as jumps, would swamp the rest.
        old, new = (np.column_stack([each, np.sign(each) * (np.abs(each) > 0.6)]) for each in (old, new))
        plain = np.column_stack([old, positions[now] / size, np.ones(len(now))])
        causes = np.column_stack([codes[steps], (targets[steps] / size).reshape(len(now), -1)])
        if not actions.has_pointer and (rests := _on_floors(sightings.rows[now])):
            plain = np.column_stack([plain, *rests, *(old * each for each in rests)])
            causes = np.column_stack([causes, *(causes * each for each in rests)])
        with_keys, without = errors_with_and_without(plain, causes, new, steps)
        left, errors = with_keys.sum(0).reshape(2, 2), without.sum(0).reshape(2, 2)
        # Each axis counts alike, so that jumps and falls do not drown out the steering.
        floor = 0.05 * len(now) + 0.1 * errors.sum(1, keepdims=True)
        share = 1 - ((left + floor) / (errors + floor)).prod(1).min()
        if share > _LEAST_SHARE and share * seen > _LEAST_EVIDENCE:
            # Sparks from an engine follow the keys too, but they are many, and soon gone.
            ages = sightings.rows[movers.kinds == kind, AGE]
            lasting, shown = np.minimum(ages / 10, 1).mean() + 0.2, len(ages) / moving_copies[kind] / len(codes)
            scores[kind] = share * lasting * shown**0.5
            obeys = _on_obedient_tracks(sightings.rows[now, TRACK], (without - with_keys).sum(1))
            moves[kind], obedient[kind] = (positions[now[obeys]], new[obeys, :2]), now[obeys]
    if last is not None:
        scores *= np.where(squared_distances(kinds, last.appearances[last.doubts < 0.5]).min(1) < 0.5, 1.5, 1)
    found = []
    for best in np.argsort(-scores)[:_MOST_CANDIDATES]:
        if scores[best] > _LEAST_SCORE:
            # A player's other looks are about as large as it is, and as few.
            few = copies <= _SINGLE * copies[best]
            alike = few & (np.abs(kinds[:, -1] - kinds[best, -1]) < 1.3)
            poses = np.bincount(sightings.kinds[sightings.onwards(obedient[best])], minlength=len(kinds))
            sureness = alike * np.maximum(scores / scores[best], poses > _POSE * poses.sum()).clip(0, 1)
            appearance = _appearance(sightings, kinds, sureness, *moves[best])
            near = squared_distances(kinds, appearance.appearances).min(1)
            doubles = kinds[
                (near > FINE_RADIUS**2) & (near < (RADIUS + FINE_RADIUS) ** 2) & ~few & (copies[best] <= _SINGLE)
            ]
            found.append(
                _Candidate(scores[best], copies[best], moving_copies[best], appearance._replace(doubles=doubles))
            )
    return found


def _without_leaps(positions: NDArray, *triples: NDArray[np.int64]) -> tuple[NDArray[np.int64], ...]:
    """Leaves out moves far longer than most, as when a new life begins. No key explains them."""
    longest = np.abs(np.diff(positions[np.array(triples)], axis=0)).max((0, 2))
    moving = longest[longest > 1]
    smooth = longest <= (_LEAP * np.median(moving) + 3 if len(moving) else np.inf)
    return tuple(each[smooth] for each in triples)


def _on_floors(rows: Objects) -> list[NDArray[np.bool_]]:
    """Which rows are about as low as any, and which as high, if many are but not all. A jump works only from there."""
    depths = rows[:, POSITION][:, 1:] * [1, -1]
    resting = depths >= np.quantile(depths, 0.95, axis=0) - rows[:, SIZE][:, 1:] / 4
    return [each[:, None] for each in resting.T if 0.1 < each.mean() < 0.8]


def _on_obedient_tracks(tracks: NDArray, explained: NDArray) -> NDArray[np.bool_]:
    """Which samples are of things whose moves the keys help to explain. An obstacle may look just like the player."""
    _, owners, counts = np.unique(tracks, return_inverse=True, return_counts=True)
    return np.asarray((np.bincount(owners, explained) / counts)[owners] >= explained.mean() - abs(explained.mean()) / 2)


def _appearance(
    sightings: Sightings, kinds: NDArray[np.float32], sureness: NDArray, places: NDArray, moved: NDArray
) -> PlayerAppearance:
    """`sureness` is how like the player each kind moves. `places` and `moved` are samples of the surest."""
    own = np.flatnonzero(sureness > 0.25)
    doubts = (2 * (1 - sureness[own])).astype(np.float32)
    alike = squared_distances(kinds, kinds[own]).min(1) < 2
    icons = _icons(sightings, alike[sightings.kinds], np.isin(sightings.kinds, own))
    shows = np.zeros((sightings.steps[-1] + 1, len(kinds)), bool)
    shows[sightings.steps, sightings.kinds] = True
    beside = shows[shows[:, sureness.argmax()]].mean(0) > _OFTEN
    return PlayerAppearance(
        kinds[own], doubts, *_lane(places, moved), icons, rivals=kinds[alike & beside & (sureness <= 0.25)]
    )


def _lane(places: NDArray, moved: NDArray) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """The commonest x and y of a thing on the move, and whether it keeps to each."""
    if not (moving := np.abs(moved).max(1) > 0.75).any():
        return np.zeros(2, np.float32), np.zeros(2, bool)
    travel = np.abs(moved[moving]).mean(0)
    lane = np.array(
        [np.bincount(places[moving, axis].round().astype(np.int64)).argmax() for axis in (0, 1)], np.float32
    )
    return lane, (travel < 0.12 * travel.max()) | ((np.abs(places[moving] - lane) < 3).mean(0) > 0.75)


def _icons(sightings: Sightings, alike: NDArray[np.bool_], own: NDArray[np.bool_]) -> NDArray[np.float32]:
    """The places where something `alike` often stands still while one of the player's `own` kinds moves."""
    speeds = np.abs(sightings.rows[:, VELOCITY]).max(1)
    moving_steps = np.unique(sightings.steps[own & (speeds > 1)])
    still = alike & (speeds < 0.1) & np.isin(sightings.steps, moving_steps)
    places, counts = np.unique(sightings.rows[still, POSITION], axis=0, return_counts=True)
    return np.asarray(places[counts > 0.05 * len(moving_steps) + 5])


def _triples(sightings: Sightings, kind: int, history: History) -> tuple[NDArray[np.int64], ...]:
    """Sightings of one thing at three steps in a row. The only one of its kind is one thing, whatever its track."""
    own = np.flatnonzero(sightings.kinds == kind)
    steps = sightings.steps[own]
    only = np.full(len(history.stretch) + 1, -1)
    only[steps] = np.where(np.bincount(steps)[steps] == 1, own, -1) if len(own) else -1
    continues = history.continues
    after = np.where(
        (only[steps] >= 0) & (only[steps + 1] >= 0) & continues[steps], only[steps + 1], sightings.next[own]
    )
    alone_before = (only[steps] >= 0) & (only[steps - 1] >= 0) & continues[steps - 1]
    before = np.where(alone_before, only[steps - 1], sightings.previous[own])
    whole = (before >= 0) & (after >= 0)
    return before[whole], own[whole], after[whole]
