"""Multi-object tracking: from a stream of pictures to a table of objects for each."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from bot.core.pixels import Picture
from bot.tracking.background import Background, Foreground
from bot.tracking.blobs import PALETTE, Pixels, describe, find_blobs
from bot.tracking.camera import CameraMotion
from bot.tracking.fixtures import Fixtures
from bot.tracking.ground import Ground
from bot.tracking.splitting import Claims, split_blobs
from bot.tracking.table import (
    AGE,
    APPEARANCE,
    COLUMNS,
    FIXTURE_TRACKS,
    LAST_TRACK,
    MAX_OBJECTS,
    POSITION,
    SIZE,
    SPRITE_APPEARANCE,
    TRACK,
    VELOCITY,
    Objects,
    make_table,
    squared_distances,
)
from bot.tracking.trails import Trails, is_piece

_REACH = 1 / 16  # of the picture's longer side: a move that costs as much as a clear change of appearance
_WORST_MATCH = 2.6
_PATIENCE = 3  # steps for which a track outlives its object, which may be blinking
_ESTABLISHED = 2  # steps alone, after which a track is kept apart from what it touches
_OWN_BLOB = 0.8  # a match that costs less shows that a track has run into nothing
_REDRAWN = 0.5  # the cost of any change of appearance at all, since most sprites are drawn alike every time

Detector = Callable[[Picture], NDArray[np.float32] | None]  # gives the middle and size of one thing, if it shows


class Tracker:
    """Follows blobs from picture to picture by nearest-neighbour matching on place and appearance.

    What the `detector` finds gets the table's first row, and is cut out of the blobs.
    If the `view_follows` the player, the tracks move with the ground, which is known by its colours.
    """

    def __init__(self) -> None:
        self.detector: Detector | None = None
        self.view_follows = False
        self._background: Background | None = None
        self.picture: Picture = np.zeros((0, 0, 3), np.uint8)
        self._last_track = 0
        self.forget_objects()

    @property
    def scenery(self) -> Picture:
        """The last picture without its objects."""
        return self._background.picture if self._background else self.picture

    def forget_objects(self) -> None:
        """For the start of a game, where nothing carries on from the last picture but the background."""
        self._tracks: Objects = np.zeros((0, COLUMNS), np.float32)
        # The colours and the size of each, from when it was last alone.
        self._palettes, self._sizes = np.zeros((0, PALETTE), np.float32), np.zeros((0, 2), np.float32)
        self._unseen = np.zeros(0, np.int64)
        self._alone = np.zeros(0, np.int64)
        self._bounced = np.zeros((0, 2), bool)  # on each axis, in the last step
        self._sprite: Objects = np.zeros((0, COLUMNS), np.float32)
        self._camera = CameraMotion()

    def track(self, picture: Picture) -> Objects:
        if self._background is None or picture.shape != self.picture.shape:
            self._background, self._trails, self._fixtures = Background(picture), Trails(picture.shape), Fixtures()
            self._camera, self._ground = CameraMotion(), Ground(picture.shape)
        elif len(self._tracks) + len(self._sprite) and np.array_equal(picture, self.picture):
            return self._repeated  # the game has drawn nothing new, which says nothing of speeds
        self.picture, move = picture, self._camera.measure(picture)
        foreground = self._background.subtract(picture)
        if self.view_follows:
            self._tracks[:, POSITION] += move
            rows, _ = self._follow(self._ground.subtract(picture, foreground))
            table = make_table(rows, picture.shape[1], len(picture), move)
        else:
            (rows, pixels), shift = self._follow(foreground), self._background.shift
            rows = np.concatenate([rows, self._fixtures.follow(self.scenery, pixels, shift)])
            table = make_table(rows, picture.shape[1], len(picture), shift)
        table[-1, AGE] = self.view_follows
        self._repeated: Objects = table.copy()
        self._repeated[-1, VELOCITY] *= not self.view_follows
        table[-1, POSITION] = move
        return table

    def _follow(self, foreground: Foreground) -> tuple[Objects, Pixels]:
        """The rows of the things that show, and their pixels."""
        picture, box = self.picture, self.detector(self.picture) if self.detector else None
        pixels = find_blobs(picture, foreground if box is None else foreground.without(box, picture.shape))
        blobs = describe(pixels)
        if not self.view_follows and (cut := self._trails.cut(pixels, blobs)):
            (pixels, blobs), touching = cut, np.zeros(len(cut[1]), bool)
        else:
            pixels, touching = self._split(pixels, blobs)
            blobs = describe(pixels) if touching.any() else blobs
        self._advance(blobs, pixels.palettes(), touching)
        self._sprite = self._sprite[:0] if box is None else self._sprite_row(box)
        return np.concatenate([self._sprite, self._tracks[: len(blobs)]]), pixels

    def _sprite_row(self, box: NDArray[np.float32]) -> Objects:
        row = np.zeros((1, COLUMNS), np.float32)
        row[:, POSITION], row[:, SIZE], row[:, APPEARANCE], row[:, TRACK] = (
            *box.reshape(2, 2),
            SPRITE_APPEARANCE,
            LAST_TRACK,
        )
        if len(self._sprite):
            row[:, VELOCITY] = row[:, POSITION] - self._sprite[:, POSITION]
            row[:, AGE] = np.minimum(self._sprite[:, AGE] + 1, LAST_TRACK)
        return row

    def _expected(self) -> NDArray[np.floating]:
        return self._tracks[:, POSITION] + self._tracks[:, VELOCITY] * (1 + self._unseen[:, None])

    def _split(self, pixels: Pixels, blobs: Objects) -> tuple[Pixels, NDArray[np.bool_]]:
        known = np.flatnonzero(self._alone >= _ESTABLISHED)
        if len(known) < 2 or not len(blobs):
            return pixels, np.zeros(len(blobs), bool)
        # A track that has a blob of its own nearby has not merged with anything.
        costs = self._costs(blobs, self._unlikeness(blobs))[known]
        own_blobs = np.where(costs.min(1) < _OWN_BLOB, costs.argmin(1), -1)
        slack = (np.abs(self._tracks[known, VELOCITY]).max(1) + 4) * (1 + self._unseen[known])
        claims = Claims(self._expected()[known], slack, self._sizes[known], self._palettes[known], own_blobs)
        return split_blobs(pixels, blobs, claims)

    def _costs(self, blobs: Objects, unlikeness: NDArray[np.float32]) -> NDArray[np.float32]:
        """Of matching each track with each blob. A thing may keep its course, or else stop or turn."""
        reach = max(self.picture.shape) * _REACH
        on_course = np.sqrt(squared_distances(self._expected(), blobs[:, POSITION])) / reach
        turned = np.sqrt(squared_distances(self._tracks[:, POSITION], blobs[:, POSITION])) / reach + 0.25
        return np.minimum(on_course, turned) + unlikeness + 0.2 * self._unseen[:, None]

    def _unlikeness(self, blobs: Objects) -> NDArray[np.float32]:
        return np.sqrt(squared_distances(self._tracks[:, APPEARANCE], blobs[:, APPEARANCE]))

    def _match(self, blobs: Objects) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """Each blob's track or -1, and whether it leapt there."""
        matches, leapt = np.full(len(blobs), -1), np.zeros(len(blobs), bool)
        if not len(blobs) or not len(self._tracks):
            return matches, leapt
        unlikeness = self._unlikeness(blobs)
        costs = self._costs(blobs, unlikeness) - _REDRAWN * (unlikeness < 0.1)
        for _ in range(3):  # pairs that are each other's best
            best = costs.argmin(0)
            columns = np.arange(len(blobs))
            mutual = (costs.argmin(1)[best] == columns) & (costs[best, columns] < _WORST_MATCH)
            matches[mutual] = best[mutual]
            costs[best[mutual]] = costs[:, mutual] = np.inf
        # The only thing of its appearance is the same thing, however far it has gone.
        alike = unlikeness < 0.5
        only = alike & (alike.sum(0) == 1) & (alike.sum(1) == 1)[:, None] & np.isfinite(costs)
        leapt = only.any(0)
        matches[leapt] = only.argmax(0)[leapt]
        return matches, leapt

    def _advance(self, blobs: Objects, palettes: NDArray[np.float32], touching: NDArray[np.bool_]) -> None:
        matches, leapt = self._match(blobs)
        known = matches >= 0
        tracks = matches[known]
        old, new = self._tracks[tracks], blobs[known]
        moved = (new[:, POSITION] - old[:, POSITION]) / (1 + self._unseen[tracks, None]) * ~leapt[known, None]
        # Frames and ticks are not in step, so speeds are averaged, except through a bounce.
        bounced = (moved * old[:, VELOCITY] < -1.5) | leapt[known, None]
        share = np.where(bounced | self._bounced[tracks], 1, np.maximum(0.4, 1 / (1 + old[:, AGE, None])))
        new[:, VELOCITY] = old[:, VELOCITY] + share * (moved - old[:, VELOCITY])
        new[is_piece(new), VELOCITY] = 0  # its middle shifts as it fills or empties
        new[:, APPEARANCE] = old[:, APPEARANCE] + 0.35 * (new[:, APPEARANCE] - old[:, APPEARANCE])
        new[:, TRACK], new[:, AGE] = old[:, TRACK], np.minimum(old[:, AGE] + 1, LAST_TRACK)
        blobs[known] = new
        alone = np.zeros(len(blobs), np.int64)
        alone[known] = self._alone[tracks] + ~touching[known]
        sizes, kept = blobs[:, SIZE].copy(), known & touching
        palettes[kept], sizes[kept] = self._palettes[matches[kept]], self._sizes[matches[kept]]

        numbers = (self._last_track + np.arange(4 * MAX_OBJECTS)) % (LAST_TRACK - FIXTURE_TRACKS - 1) + 1
        taken = np.zeros(LAST_TRACK + 1, bool)
        taken[self._tracks[:, TRACK].astype(np.int64)] = True
        blobs[~known, TRACK] = fresh = np.resize(numbers[~taken[numbers]], int((~known).sum()))
        self._last_track = int(fresh[-1]) if len(fresh) else self._last_track

        lost = (self._unseen < _PATIENCE) & (self._tracks[:, AGE] > 1)
        lost[tracks] = False
        self._tracks = np.concatenate([blobs, self._tracks[lost]])
        self._palettes = np.concatenate([palettes, self._palettes[lost]])
        self._sizes = np.concatenate([sizes, self._sizes[lost]])
        self._bounced = np.zeros((len(self._tracks), 2), bool)
        self._bounced[np.flatnonzero(known)] = bounced
        self._alone = np.concatenate([alone, self._alone[lost]])
        self._unseen = np.concatenate([np.zeros(len(blobs), np.int64), self._unseen[lost] + 1])
