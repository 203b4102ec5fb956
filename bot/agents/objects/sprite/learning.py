"""When to gather a clip of pictures, and whether the detector that it gives is worth using."""

import cv2
import numpy as np

from bot.agents.objects.actions import ActionSet
from bot.agents.objects.following import PlayerState, follow_through
from bot.agents.objects.memory import History, Memory
from bot.agents.objects.motion import Floats
from bot.agents.objects.player import PlayerAppearance
from bot.agents.objects.sprite.clip import Clip
from bot.agents.objects.sprite.detector import Sprite
from bot.agents.objects.sprite.discovery import discover_path, keypoints_of, outline
from bot.agents.objects.sprite.training import Examples, examples_along, follow, new_sprite, train
from bot.core.segment import Segment
from bot.core.spec import GameSpec
from bot.tracking.table import picture_size

_CLIP_STEPS, _FEWEST_STEPS = 600, 400
_FIRST_CLIP, _LONGEST_GAP = 128, 6000  # steps
_LEAST_EVIDENCE = 9  # three standard errors
_CLEARLY_BETTER = 1.4  # times the evidence for what is followed now
_STILL_FOUND = 0.4  # of a clip, for a detector to be kept up rather than replaced
_MOST_EXAMPLES = 8000


class SpriteLearner:
    """The learner of the player's sprite. While one is needed, it takes a clip each time the play has grown by half."""

    def __init__(self, spec: GameSpec, rng: np.random.Generator) -> None:
        self._actions, self._rng = ActionSet(spec), rng
        self._next_clip = _FIRST_CLIP
        self._segments: list[Segment] = []
        self._examples: Examples | None = None

    def wants_pictures(self, experience: int, needed: bool) -> bool:
        if not needed:
            self._segments = []
        return bool(needed and experience >= self._next_clip and not self._actions.has_pointer)

    def is_doubtful(self, history: History, player: PlayerState) -> bool:
        """Whether the keys fail to explain the moves of what is followed. It is then likely to be something else."""
        width, height = picture_size(history.objects[-1]).astype(int)
        codes = self._actions.codes[self._actions.combination_of(history.actions[-_CLIP_STEPS:])]
        clip = Clip(np.zeros((0, height, width, 3), np.uint8), codes, history.continues[-_CLIP_STEPS:])
        return len(codes) >= _FEWEST_STEPS and clip.evidence(_path_of(player)[-_CLIP_STEPS:]) < _LEAST_EVIDENCE

    def add(self, segment: Segment) -> None:
        if segment.pictures is not None and not self.due():
            self._segments.append(segment)

    def due(self) -> bool:
        taken = sum(np.count_nonzero(each.pictures[:, 0]) for each in self._segments if each.pictures is not None)
        return bool(taken >= _FEWEST_STEPS)

    def learn(
        self, sprite: Sprite | None, player: PlayerAppearance | None, experience: int
    ) -> tuple[Sprite | None, bool]:
        """The sprite to use from now on, and whether it is of another thing than was followed so far."""
        (clip, history), rng = self._take_clip(), self._rng
        self._next_clip = experience + min(experience // 2, _LONGEST_GAP)
        followed = np.full((len(clip.codes), 2), np.nan, np.float32)
        if sprite:
            followed = follow(clip, sprite)
            if np.isfinite(path := clip.confirmed(followed)).mean() > _STILL_FOUND:
                return self._trained(sprite, clip, path), False
        elif player:
            followed = _path_of(follow_through(history, player))
        path = discover_path(clip, keypoints_of(clip), rng)
        if clip.evidence(path) < max(_LEAST_EVIDENCE, _CLEARLY_BETTER * clip.evidence(followed)):
            return sprite, False
        found = self._trained_afresh(clip, *outline(clip, path, history.objects, rng))
        # The detector knows poses that the one patch missed.
        path = clip.confirmed(follow(clip, found))
        if clip.evidence(path) < _LEAST_EVIDENCE:
            return sprite, False
        return self._trained_afresh(clip, *outline(clip, path, history.objects, rng)), True

    def _trained_afresh(self, clip: Clip, path: Floats, size: Floats) -> Sprite:
        self._examples = None
        return self._trained(self._trained(new_sprite(size, self._rng), clip, path), clip, path)

    def _trained(self, sprite: Sprite, clip: Clip, path: Floats) -> Sprite:
        new, _ = examples_along(clip, path, sprite, self._rng)
        examples = self._examples.joined(new) if self._examples else new
        kept = self._rng.permutation(len(examples.crops))[:_MOST_EXAMPLES]
        self._examples = Examples(examples.crops[kept], examples.places[kept])
        sprite = train(sprite, self._examples, self._rng)
        return sprite._replace(blind=examples_along(clip, path, sprite, self._rng)[1])

    def _take_clip(self) -> tuple[Clip, History]:
        """The steps that came with a picture of the usual size, with each copy of the game's put together."""
        segments, self._segments = self._segments, []
        memory = Memory(len(self._actions.sizes), sum(map(len, segments)))
        for segment in segments:
            memory.add(segment)
        files = [file for segment in segments if segment.pictures is not None for file in segment.pictures]
        history, order = memory.history(), memory.order()
        sizes = picture_size(history.objects)
        rows = np.flatnonzero([files[slot][0] for slot in order])
        rows = rows[(sizes[rows] == sizes[rows[-1]]).all(1)][-_CLIP_STEPS:]
        continues = history.continues[rows] & (np.diff(rows, append=0) == 1)
        history = history.part(rows)
        pictures = np.array([cv2.imdecode(files[slot], cv2.IMREAD_COLOR) for slot in order[rows]])
        return Clip(pictures, self._actions.codes[self._actions.combination_of(history.actions)], continues), history


def _path_of(player: PlayerState) -> Floats:
    return np.where(player.slot[:, None] >= 0, player.position, np.float32("nan"))
