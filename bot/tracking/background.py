"""Background subtraction, with two candidate colours for each pixel."""

import copy
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from bot.core.pixels import Picture
from bot.tracking.scenery import MovingScenery

FAINT = 14  # a pixel that differs from the background by more than this belongs to something
_CLEAR = 32  # a blob needs one pixel of this contrast
_SMALLEST = 2  # pixels
_MEMORY = 0.997  # per step, of how long each colour has been seen
_HASTE = 1 / 30, 100  # the least and the most that a step of a rival colour can count for
_NEW_SCENE_SHARE, _NEW_PART_SHARE, _NEW_SCENE_STEPS = 0.3, 0.05, 6
_TEXTURE_SHARE, _SCROLL_SHARE = 0.04, 0.12
_MISPLACED_SHARE = 0.03  # of the picture: so many ghosts show that a scroll has left the scene out of place
_AT_REST = 0.7  # of the pixels that differ
_SCROLLING = 2000  # steps after a scroll, for which another is expected
_BETTER = 0.7  # of the pixels that differ from one scene, for another to take its place
_LONGEST_SHAKE = 30  # steps
_SQUARE = np.ones((3, 3), np.uint8)


class Foreground(NamedTuple):
    """The pixels that differ from the background."""

    places: NDArray[np.int64]  # indices into the flattened picture
    contrast: NDArray[np.uint8]
    components: NDArray[np.int32]  # the connected component of each, from 1

    def masses(self) -> NDArray[np.float64]:
        """The total contrast of each component, or 0 if it is too faint or too small to be a blob."""
        clear = (np.bincount(self.components, self.contrast >= _CLEAR) > 0) & (
            np.bincount(self.components) >= _SMALLEST
        )
        return np.asarray(np.bincount(self.components, self.contrast) * clear)

    def without(self, box: NDArray[np.floating], shape: tuple[int, ...]) -> "Foreground":
        """What lies outside a box, given as its middle and size. Things that only the box joined come apart."""
        low, high = (
            (box[:2] - box[2:] / 2 - 1).round().clip(0).astype(int),
            (box[:2] + box[2:] / 2 + 1).round().astype(int),
        )
        y, x = np.divmod(self.places, shape[1])
        kept = (x < low[0]) | (x >= high[0]) | (y < low[1]) | (y >= high[1])
        return Foreground(self.places[kept], self.contrast[kept], _components(self.places[kept], shape))


def _components(places: NDArray[np.int64], shape: tuple[int, ...]) -> NDArray[np.int32]:
    mask = np.zeros(shape[:2], np.uint8)
    mask.put(places, 1)
    return np.asarray(cv2.connectedComponents(mask, connectivity=8)[1].take(places), np.int32)


def _largest_channel(picture: NDArray) -> NDArray[np.uint8]:
    red, green, blue = cv2.split(picture)
    return np.asarray(cv2.max(cv2.max(red, green), blue))


def _edges(picture: Picture) -> NDArray[np.uint8]:
    return _largest_channel(cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, _SQUARE))


def _share(contrast: NDArray[np.uint8]) -> float:
    return np.count_nonzero(contrast > FAINT) / contrast.size


class _Scene:
    """The background of one screen of a game.

    Of a pixel's two colours, the background is the one seen for longer. A patch whose outline shows in the picture is
    a thing, and may stand still for long. One whose outline shows only in the background is a ghost: the place that a
    thing has left. That is cleared at once. So is a large, steady patch with outlines of both sorts, which is part of a
    new level. In a game that scrolls, many ghosts show that the scene is out of place. Once the picture is at
    rest, all that keeps still joins it.
    """

    def __init__(self, picture: Picture) -> None:
        self.colours, self._rivals = picture.copy(), picture.copy()
        self._time, self._rival_time = np.ones(picture.shape[:2], np.float32), np.zeros(picture.shape[:2], np.float32)
        self._steps, self._usual_share, self._doubted_until = 0, 1.0, 0

    def difference(self, picture: Picture) -> NDArray[np.uint8]:
        return _largest_channel(cv2.absdiff(picture, self.colours))

    def contrast(self, picture: Picture) -> NDArray[np.uint8]:
        exact = self.difference(picture)
        if (share := _share(exact)) < _TEXTURE_SHARE:
            return exact
        # A fine texture that shifts or shimmers stays within the range of its neighbours.
        above = cv2.subtract(picture, cv2.dilate(self.colours, _SQUARE))
        loose = _largest_channel(cv2.max(above, cv2.subtract(cv2.erode(self.colours, _SQUARE), picture)))
        return loose if _share(loose) < share / 2 else exact

    def scrolled(self, dx: int, dy: int, picture: Picture) -> "_Scene":
        """A copy that has moved, with the picture in the strips that have come into view."""
        moved = copy.copy(self)
        height, width = picture.shape[:2]
        source = np.s_[max(0, -dy) : height - max(0, dy), max(0, -dx) : width - max(0, dx)]
        target = np.s_[max(0, dy) : height - max(0, -dy), max(0, dx) : width - max(0, -dx)]
        moved.colours, moved._rivals = picture.copy(), picture.copy()
        moved._time, moved._rival_time = np.ones_like(self._time), np.zeros_like(self._time)
        for name in ("colours", "_rivals", "_time", "_rival_time"):
            getattr(moved, name)[target] = getattr(self, name)[source]
        return moved

    def learn(self, picture: Picture, contrast: NDArray[np.uint8], scrolls: bool) -> Foreground:
        """Takes the picture into the background, and returns what differs from it, without ghosts."""
        differs = contrast > FAINT
        if self._steps % 4 == 0:
            self._follow_light(picture, ~differs)
        self._steps += 1
        self._time *= _MEMORY
        self._time += ~differs
        self._rival_time *= _MEMORY
        places = np.flatnonzero(differs)
        count, labels = cv2.connectedComponents(differs.view(np.uint8), connectivity=8)
        components, strength = np.asarray(labels.take(places), np.int32), contrast.take(places)
        if not len(places):
            return Foreground(places, strength, components)

        on_rim = cv2.erode(differs.view(np.uint8), _SQUARE).take(places) == 0
        rim, owners = places[on_rim], components[on_rim]
        old, new = (np.bincount(owners, _edges(each).take(rim), count) + 1 for each in (self.colours, picture))
        haste = (2 * (old / new) ** 5).clip(*_HASTE)

        colours, rivals = self.colours.reshape(-1, 3), self._rivals.reshape(-1, 3)
        times, rival_times = self._time.reshape(-1), self._rival_time.reshape(-1)
        steady = np.bincount(components, rival_times[places] > _NEW_SCENE_STEPS, count)
        large = steady > np.maximum(_NEW_PART_SHARE * len(times), 0.85 * np.bincount(components))
        haste[large & (old > new / 4)] = _HASTE[1]
        if scrolls and (old > new / 2)[components].sum() > _MISPLACED_SHARE * len(times):
            self._doubted_until = self._steps + 2 * _NEW_SCENE_STEPS
        seen = picture.reshape(-1, 3).take(places, 0)
        again = _largest_channel(cv2.absdiff(seen[None], rivals.take(places, 0)[None]))[0] <= FAINT
        time = rival_times[places] + np.where(again, 1, -1)
        rivals[places[time <= 0]] = seen[time <= 0]
        rival_times[places] = np.where(time <= 0, 1, time)
        settled = time > _NEW_SCENE_STEPS
        settled &= self._steps < self._doubted_until and settled.mean() > _AT_REST
        won = places[again & (settled | (time * haste[components] > times[places] + 2))]
        colours[won], rivals[won] = rivals[won], colours[won]
        times[won], rival_times[won] = np.maximum(rival_times[won], times[won] / 2), 1
        real = (old < 1.25 * new)[components]
        return Foreground(places[real], strength[real], components[real])

    def _follow_light(self, picture: Picture, where: NDArray[np.bool_]) -> None:
        """Takes up slow changes. A sudden one may be a shake, which would blur the scene."""
        share = _share(self.difference(picture))
        self._usual_share = min(share, self._usual_share + 0.02)
        if share < self._usual_share + _SCROLL_SHARE:
            cv2.copyTo(cv2.addWeighted(self.colours, 0.75, picture, 0.25, 0), where.view(np.uint8), self.colours)


class Background:
    """What a game shows behind its objects, through scrolling, flashes and changes of level."""

    def __init__(self, picture: Picture) -> None:
        self.shift = 0, 0  # how far it scrolled at the last picture
        self._scene = self._other_scene = _Scene(picture)
        self._unshaken: _Scene | None = None  # the scene as it was before it began to move
        self._strange_steps = self._still_steps = 0
        self._since_scroll = _SCROLLING
        self._scenery = MovingScenery(picture)

    @property
    def picture(self) -> Picture:
        return self._scene.colours

    def subtract(self, picture: Picture) -> Foreground:
        """What differs from the background: nothing at all, while much of the picture does."""
        contrast = self._match(picture)
        foreground = self._learn(picture, contrast)
        if not self._scenery.moves(picture):
            return foreground
        self._scenery.learn(picture, contrast > FAINT)
        places = np.flatnonzero(contrast > FAINT)
        places = places[~self._scenery.includes(picture, places)]
        return Foreground(places, contrast.take(places), _components(places, picture.shape))

    def _match(self, picture: Picture) -> NDArray[np.uint8]:
        """Takes up the scene that fits the picture best, and returns the contrast with it."""
        self._undo_shake(picture)
        contrast, self.shift = self._scene.contrast(picture), (0, 0)
        self._since_scroll += 1
        if _share(contrast) > (_TEXTURE_SHARE if self._since_scroll < _SCROLLING else _SCROLL_SHARE):
            shift = self._scroll(picture)
            for scene in (self._other_scene, self._scene.scrolled(*shift, picture) if any(shift) else None):
                if scene and _share(other := scene.contrast(picture)) < _share(contrast) * _BETTER:
                    if scene is self._other_scene:
                        self._other_scene = self._scene
                    else:
                        self._unshaken, self._still_steps, self.shift = self._unshaken or self._scene, 0, shift
                        self._since_scroll = 0
                    self._scene, contrast = scene, other
        return contrast

    def _undo_shake(self, picture: Picture) -> None:
        """A picture that shakes comes back exactly, which a scene that is scrolled to and fro does not."""
        self._still_steps += 1
        if not self._unshaken or self._still_steps > _LONGEST_SHAKE:
            self._unshaken = None
        elif _share(self._unshaken.difference(picture)) < min(
            _SCROLL_SHARE, _share(self._scene.difference(picture)) * _BETTER
        ):
            self._scene, self._unshaken = self._unshaken, None

    def _learn(self, picture: Picture, contrast: NDArray[np.uint8]) -> Foreground:
        if _share(contrast) <= _NEW_SCENE_SHARE:
            self._strange_steps = 0
            return self._scene.learn(picture, contrast, self._since_scroll < _SCROLLING)
        self._strange_steps += 1
        if self._strange_steps % _NEW_SCENE_STEPS == 0:
            if self._strange_steps == _NEW_SCENE_STEPS:  # the stages of a long fade are not worth keeping
                self._other_scene = self._scene
            self._scene = _Scene(picture)
        return Foreground(np.zeros(0, np.int64), np.zeros(0, np.uint8), np.zeros(0, np.int32))

    def _scroll(self, picture: Picture) -> tuple[int, int]:
        """How far the picture has scrolled from the scene, by phase correlation."""
        old, new = (
            cv2.cvtColor(each, cv2.COLOR_RGB2GRAY).astype(np.float32) for each in (self._scene.colours, picture)
        )
        (dx, dy), response = cv2.phaseCorrelate(old, new)
        if not response > 0.1 or max(abs(dx), abs(dy)) <= 0.5 or abs(dx) * 3 > old.shape[1] or abs(dy) * 3 > len(old):
            return 0, 0
        return round(dx), round(dy)
