"""Following one reader's value from frame to frame: stray readings, numbers that count up, and rollover."""

_SHORTEST_COUNT_FRAMES = 3
_LONGEST_COUNT_SECONDS = 3
_DECISIVE_LEAD = 10  # in votes
_LONGEST_TICK_FRAMES, _TICKING_SHARE = 3, 0.8  # a clock rises so often, through so much of all play


class MedianFilter:
    """A reader's believed value: the median of itself and the last two good readings.

    That trails a steady rise or fall by one frame, and ignores any single stray reading.
    """

    def __init__(self) -> None:
        self.value: float | None = None
        self.pending: float | None = None  # the newest good reading, which no later one has borne out yet
        self._first: float | None = None

    def add(self, reading: float | None) -> None:
        if reading is None:
            return
        anchor = self._first if self.value is None else self.value
        if self.pending is None:
            pass
        elif anchor is not None:
            self.value = sorted((anchor, self.pending, reading))[1]
        elif reading == self.pending:
            self.value = reading
        else:
            self._first = self.pending
        self.pending = reading


class CountUp:
    """Groups a number's rises into gains, for games that show a gain by counting up to it over several frames.

    Unless the profile says whether the game does, its runs of rising frames vote. A run of a few frames is a count.
    A jump within one frame is not, and nor is a run that goes on and on, as a score that rises with time does.
    Such a score may skip a frame now and then, so a number that hardly ever rests is a clock, whatever the votes.
    """

    def __init__(self, rate: float, counts_up: bool | None) -> None:
        self._counts_up = counts_up
        self._longest = max(2 * _SHORTEST_COUNT_FRAMES, round(_LONGEST_COUNT_SECONDS * rate))
        self._lead = 0  # of the votes for counting up
        self._rises = self._pause = 0  # frames: in the current run, and since its last rise
        self._risen = 0.0
        self._frames = self._ticking_frames = 0

    @property
    def is_counting(self) -> bool:
        """Whether the number is likely to be short of its true value."""
        return self._rises > 0 and self._is_believed()

    def add(self, change: float) -> float:
        """Takes one frame's change. Returns how much of the same gain had been shown before it."""
        self._frames += 1
        if change > 0 and self._pause < _LONGEST_TICK_FRAMES:
            self._ticking_frames += self._pause + 1
        if change <= 0:
            self._pause += 1
            # The game may draw fewer frames than are captured, so a sure count survives a pause of one.
            if change < 0 or self._pause > (1 if self._counts_up or self._lead > 0 else 0):
                self.finish()
            return 0.0
        if self._rises >= self._longest and self._counts_up is None:
            self.finish()
        earlier = self._risen if self.is_counting else 0.0
        self._rises, self._pause, self._risen = self._rises + 1, 0, self._risen + change
        return earlier

    def finish(self) -> None:
        """Ends the current run."""
        if self._rises and abs(self._lead) < _DECISIVE_LEAD:
            if self._rises == 1 or self._rises >= self._longest:
                self._lead -= 1
            elif self._rises >= _SHORTEST_COUNT_FRAMES:
                self._lead += 1
        self._rises, self._risen = 0, 0.0

    def _is_believed(self) -> bool:
        if self._counts_up is not None:
            return self._counts_up
        if self._frames > self._longest and self._ticking_frames > _TICKING_SHARE * self._frames:
            return False
        # Until there is evidence, single points in a row are taken to be gains of their own.
        return self._lead > 0 or (self._lead == 0 and self._risen > self._rises)


class Rollover:
    """Notices a score that has run out of digits and starts again from the bottom, as 990 does to 080."""

    def __init__(self, zero_is_reset: bool) -> None:
        self._zero_is_reset = zero_is_reset
        self._highest = self._largest_gain = 0.0

    def lost(self, old: float | None, new: float | None) -> int:
        """What the display dropped between two believed values: a power of ten, or 0."""
        if old is None or new is None or new == old:
            return 0
        self._highest = max(self._highest, old, new)
        self._largest_gain = max(self._largest_gain, new - old)
        limit = 10 ** len(str(int(self._highest)))
        gain = new + limit - old
        is_plausible = limit >= 100 and new >= 0 and gain <= min(2 * self._largest_gain, limit / 4)
        return limit if is_plausible and not (new == 0 and self._zero_is_reset) else 0
