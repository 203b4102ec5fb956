"""Telling apart things that touch, by the colours and the size that each had while it was alone."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bot.tracking.blobs import Pixels
from bot.tracking.table import POSITION, SIZE, Objects

_MOST_SPLITS, _MOST_CLAIMS = 6, 8
_LEAST_PART = 0.3  # of a thing's area. Any less is what is left of one that has gone
_DISTINCT = 10  # times as common in one thing as in those it touches: such a colour shows where the thing is


class Claims(NamedTuple):
    """The tracks that may have run into something."""

    places: NDArray[np.floating]  # where each is expected
    slack: NDArray[np.floating]  # how far from there it may be
    sizes: NDArray[np.floating]
    palettes: NDArray[np.float32]  # its pixels of each colour
    own_blobs: NDArray[np.int64]  # the blob that looks like it, or -1


def split_blobs(pixels: Pixels, blobs: Objects, claims: Claims) -> tuple[Pixels, NDArray[np.bool_]]:
    """Shares out the pixels of blobs into which several tracks have run, and says which blobs came of that."""
    homes = np.where(claims.own_blobs >= 0, claims.own_blobs, _homes(blobs, pixels.palettes(), claims))
    shared = np.flatnonzero(np.bincount(homes[homes >= 0], minlength=1) > 1)[:_MOST_SPLITS]
    if not len(shared):
        return pixels, np.zeros(len(blobs), bool)
    labels, codes, count = pixels.blobs.copy(), pixels.palette_codes(), len(blobs)
    for blob in shared:
        members, rivals = np.flatnonzero(pixels.blobs == blob), np.flatnonzero(homes == blob)[:_MOST_CLAIMS]
        points = np.stack([pixels.x[members], pixels.y[members]]) + 0.5
        fits = _fits(points, codes[members], Claims._make(each[rivals] for each in claims))
        parts = np.bincount(fits.argmax(0), minlength=len(rivals))
        real = parts >= np.maximum(2, _LEAST_PART * claims.palettes[rivals].sum(1))
        if real.sum() > 1:
            labels[members] = count + fits[real].argmax(0)
            count += int(real.sum())
    used = np.bincount(labels, minlength=count) > 0
    return pixels._replace(blobs=(np.cumsum(used) - 1)[labels]), np.flatnonzero(used) >= len(blobs)


def _homes(blobs: Objects, palettes: NDArray[np.float32], claims: Claims) -> NDArray[np.int64]:
    """For each claim, a blob at or near its place that has its colours to spare, or -1."""
    apart = np.abs(claims.places[:, None] - blobs[:, POSITION])
    overlap = np.minimum((claims.sizes[:, None] + blobs[:, SIZE]) / 2 - apart, claims.sizes[:, None])
    covered = (np.minimum(overlap, blobs[:, SIZE]) / claims.sizes[:, None]).clip(0).prod(2)
    housed = claims.own_blobs >= 0
    np.subtract.at(palettes, claims.own_blobs[housed], claims.palettes[housed])
    claim, blob = np.nonzero(overlap.min(2) > -claims.slack[:, None])
    held = np.zeros_like(covered)
    held[claim, blob] = palettes[blob].clip(0, claims.palettes[claim]).sum(1) / claims.palettes[claim].sum(1)
    scores = np.where(held > np.where(covered > 0.3, _LEAST_PART, 0.5), covered + held, 0)
    return np.where(scores.max(1) > 0, scores.argmax(1), -1)


def _fits(points: NDArray[np.floating], codes: NDArray[np.int64], claims: Claims) -> NDArray[np.floating]:
    """The log-likelihood of each pixel under each claim, from its colour and its distance from the claim's box."""
    shares = claims.palettes / claims.palettes.sum(1, keepdims=True)
    distinct = shares > _DISTINCT * (shares.sum(0) - shares)
    places = claims.places.copy()
    near = (np.abs(points - places[..., None]) < (claims.sizes + 2 * claims.slack[:, None])[..., None]).all(1)
    for index, colours in enumerate(distinct):
        own = points.compress(colours[codes] & near[index], 1)
        if (count := own.shape[1]) >= max(2, 0.5 * claims.palettes[index, colours].sum()):
            # The least shift of the box that brings those pixels inside it, or else their median.
            own.sort()
            half, median = claims.sizes[index] / 2 - 0.5, (own[:, count // 2] + own[:, (count - 1) // 2]) / 2
            least, most = own[:, -1] - half, own[:, 0] + half
            places[index] = np.where(least <= most, places[index].clip(least, most), median)
    outside = (np.abs(points - places[..., None]) - claims.sizes[..., None] / 2).clip(0).sum(1)
    return np.asarray(np.log(shares + 1e-3).take(codes, 1) - 0.8 * outside)
