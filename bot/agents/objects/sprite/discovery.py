"""Finding the patch of picture that moves with the controls, and the outline of the sprite that it belongs to."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.motion import Floats
from bot.agents.objects.sprite.clip import Clip
from bot.agents.objects.sprite.keypoints import Keypoints, find_keypoints
from bot.tracking.background import FAINT
from bot.tracking.table import LAST_TRACK, POSITION, SIZE, TRACK, Objects, present, squared_distances

_EXEMPLARS = 1000
_REFINEMENTS, _REFINED = 3, 8  # rounds, and the paths that each starts from
_REACH = 24  # pixels each way from a patch, within which the rest of its sprite is looked for
_SMALLEST = 5  # pixels


def keypoints_of(clip: Clip) -> list[Keypoints]:
    scenery = _scenery(clip)
    return [find_keypoints(picture, scenery) for picture in clip.pictures]


def _scenery(clip: Clip) -> NDArray[np.uint8]:
    return np.asarray(np.median(clip.pictures[:: 1 + len(clip.pictures) // 15], axis=0), np.uint8)


class _Paths(NamedTuple):
    """The paths of many patches through a clip."""

    paths: Floats
    matches: NDArray[np.int64]  # the keypoint that each is on, in each picture
    evidence: NDArray[np.float64]

    def best(self, count: int) -> "_Paths":
        order = np.argsort(-self.evidence, kind="stable")[:count]
        return _Paths(self.paths[order], self.matches[order], self.evidence[order])

    def joined(self, other: "_Paths") -> "_Paths":
        return _Paths._make(np.concatenate([own, others]) for own, others in zip(self, other, strict=True))


def discover_path(clip: Clip, keypoints: list[Keypoints], rng: np.random.Generator) -> Floats:
    """Follows many patches through the clip, and takes the path that the actions explain best.

    The first patches are drawn at random. Later ones come from the best paths so far, which may have caught the player
    for only a while.
    """
    descriptors = np.concatenate([each.descriptors for each in keypoints])
    if not len(descriptors):
        return np.full((len(keypoints), 2), np.nan, np.float32)
    chances = np.concatenate([1 / (20 + np.arange(len(each.places))) for each in keypoints])
    exemplars = rng.choice(descriptors, min(_EXEMPLARS, len(descriptors)), replace=False, p=chances / chances.sum())
    best = _follow_patches(clip, keypoints, exemplars).best(_REFINED)
    for _ in range(_REFINEMENTS):
        better = []
        for path, matches in zip(best.paths, best.matches, strict=True):
            if len(steps := np.flatnonzero(np.isfinite(clip.confirmed(path)[:, 0]))):
                seen = np.array([keypoints[step].descriptors[matches[step]] for step in steps])
                better += [seen.mean(0), *rng.choice(seen, 5)]  # in the mean, the scenery behind it fades
        if better:
            found = _follow_patches(clip, keypoints, np.repeat(better, 2, axis=0))
            best = best.joined(found).best(_REFINED)
    return clip.confirmed(best.paths[0])


def _follow_patches(clip: Clip, keypoints: list[Keypoints], exemplars: Floats) -> _Paths:
    """Each goes to its best match in every picture. Every second one prefers a match near its last."""
    paths = np.full((len(exemplars), len(keypoints), 2), np.nan, np.float32)
    matches, reach = np.zeros(paths.shape[:2], np.int64), max(clip.pictures.shape[1:]) / 16
    for step, (places, found) in enumerate(keypoints):
        if len(places):
            costs = squared_distances(exemplars, found)
            costs[::2] /= 1 + (squared_distances(paths[::2, step - 1], places) < reach**2)
            matches[:, step] = costs.argmin(1)
            paths[:, step] = places[matches[:, step]]
    return _Paths(paths, matches, np.array([clip.evidence(path) for path in paths]))


def crops_at(pictures: NDArray[np.uint8], steps: NDArray[np.int64], corners: NDArray, side: int) -> NDArray[np.uint8]:
    """Squares from some of the pictures, black beyond their edges."""
    crops = np.zeros((len(steps), side, side, 3), np.uint8)
    for crop, step, (x, y) in zip(crops, steps, corners.astype(np.int64).tolist(), strict=True):
        part = pictures[step, max(y, 0) : max(y + side, 0), max(x, 0) : max(x + side, 0)]
        crop[max(-y, 0) :, max(-x, 0) :][: part.shape[0], : part.shape[1]] = part
    return crops


def outline(clip: Clip, path: Floats, objects: Objects, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The path of the middle of the sprite that a path is on, and the sprite's size.

    They are those of the tracker's object on the path, if that often has one size.
    """
    steps = np.flatnonzero(clip.steady(path))
    rows = objects[steps].astype(np.float32)
    offsets, sizes = rows[..., POSITION] - path[steps, None], rows[..., SIZE]
    around = present(rows) & (np.abs(offsets) < sizes / 2).all(2) & (rows[..., TRACK] < LAST_TRACK)
    around &= (sizes.min(2) >= _SMALLEST) & (sizes.max(2) < 3 * _REACH)
    offsets, sizes = offsets[around], sizes[around]
    alike = squared_distances(sizes, sizes) < 5
    if len(sizes) and (usual := alike[alike.sum(1).argmax()]).sum() > 0.3 * len(steps):
        offsets, middles = offsets[usual], np.full_like(path, np.nan)
        offset, outlined = np.median(offsets, axis=0), steps[np.nonzero(around)[0][usual]]
        # A path may hop between parts that look alike, such as two hands. Then no one offset fits it.
        if (np.abs(offsets - offset).max(1) < _SMALLEST).mean() > 0.9:
            return path + offset, np.median(sizes[usual], axis=0)
        middles[outlined] = path[outlined] + offsets
        return middles, np.median(sizes[usual], axis=0)
    offset, size = _outline_in_crops(clip, path, rng)
    return path + offset, size


def _outline_in_crops(clip: Clip, path: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The sprite is what stays the same in crops along the path, or covers the scenery, and does not at other times."""
    steps = rng.choice(np.flatnonzero(clip.steady(path)), 100)
    corners, side = path[steps].round() - _REACH, 2 * _REACH + 1
    own, other = (
        crops_at(clip.pictures, each, corners, side).astype(np.int16) for each in (steps, rng.permutation(steps))
    )
    typical = np.median(own, axis=0)
    nearer = 2 * np.abs(own - typical).sum(3) + 20 < np.abs(other - typical).sum(3)
    scenery = crops_at(_scenery(clip)[None], 0 * steps, corners, side)
    covers, by_chance = ((np.abs(each - scenery).max(3) > 2 * FAINT).mean(0) for each in (own, other))
    share = cv2.blur(np.maximum(nearer.mean(0), covers - by_chance), (2, 2))
    _, labels = cv2.connectedComponents((share > 0.5 * share.max()).view(np.uint8))
    y, x = np.nonzero(labels)
    if not len(x):
        return np.zeros(2, np.float32), np.full(2, _SMALLEST, np.float32)
    nearest = np.hypot(x - _REACH, y - _REACH) < 6
    parts = labels[y[nearest], x[nearest]] if nearest.any() else np.bincount(labels[y, x]).argmax()
    places = np.argwhere(np.isin(labels, parts))[:, ::-1]
    low, high = places.min(0), places.max(0) + 1
    return ((low + high) / 2 - _REACH).astype(np.float32), np.maximum(high - low, _SMALLEST).astype(np.float32)
