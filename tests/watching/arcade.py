"""A small game to be watched, drawn frame by frame or run in a window. It fades from each screen to the next.

Enter leaves the title and the game over. Space scores, and every fourth shot costs a life. Beside its score it shows a
clock and a best score, which must not be taken for it.
"""

import sys
from pathlib import Path

import cv2
import numpy as np

SIZE = (320, 240)
RATE = 15
FADE = 4  # frames
GAINS = [7, 12, 25, 14, 48, 17, 113, 9, 160, 62, 121, 300, 35]
SHOTS = 12  # in a game
WHITE, YELLOW = (255, 255, 255), (0, 220, 255)
SCORE_BOX = (68, 4, 90, 22)


def write(image, text, x, y, color=WHITE, scale=0.55):
    for place, character in enumerate(text):
        cv2.putText(image, character, (x + round(place * 22 * scale), y), cv2.FONT_HERSHEY_SIMPLEX, scale, color, 1)


class Arcade:
    """`score_as` is "digits", "runes" for a font that no OCR reads, or "nothing"."""

    def __init__(self, score_as="digits"):
        self.score_as = score_as
        self.screen, self.score, self.shots, self.x = "title", 0, 0, 160
        self.final_scores = []
        self._frame = self._began = self._all_shots = 0
        self._next, self._fade = None, 0

    def press(self, key):
        if self._next:
            return
        if key == "enter" and self.screen != "play":
            self._next = "title" if self.screen == "over" else "play"
        elif key == "space" and self.screen == "play":
            self.score += GAINS[self._all_shots % len(GAINS)] * (self.shots < SHOTS - 1)
            self.shots, self._all_shots = self.shots + 1, self._all_shots + 1
            if self.shots == SHOTS:
                self._next = "over"
                self.final_scores.append(self.score)

    def step(self, held=()):
        self._frame += 1
        self._fade = self._fade + 1 if self._next else max(0, self._fade - 1)
        if self._fade > FADE:
            self.screen, self._next, self._fade = self._next, None, FADE
            if self.screen == "play":
                self.score, self.shots, self._began = 0, 0, self._frame
        self.x = min(300, max(20, self.x + 8 * (("right" in held) - ("left" in held))))
        return cv2.convertScaleAbs(self.draw(), alpha=1 - self._fade / FADE)

    def draw(self):
        image = np.full((SIZE[1], SIZE[0], 4), (60, 30, 20, 0), np.uint8)
        if self.screen == "title":
            write(image, "STAR DUST", 60, 90, YELLOW, 1.0)
            write(image, "PRESS ENTER", 94, 160)
        elif self.screen == "over":
            write(image, "GAME OVER", 60, 130, (80, 80, 255), 1.0)
        else:
            self._draw_play(image)
        return image

    def _draw_play(self, image):
        write(image, "BEST 9000", 200, 20, YELLOW)
        write(image, str((self._frame - self._began) // RATE), 290, 234)
        if self.score_as != "nothing":
            write(image, "SCORE", 4, 20, YELLOW)
        if self.score_as == "digits":
            write(image, str(self.score), 72, 20)
        for place, digit in enumerate(str(self.score) if self.score_as == "runes" else ""):
            rune = np.random.default_rng(int(digit)).random((4, 3)) < 0.5
            image[8:20, 72 + 12 * place : 81 + 12 * place, :3] = 255 * np.kron(rune, np.ones((3, 3)))[..., None]
        for life in range(3 - self.shots // 4):
            cv2.circle(image, (14 + 20 * life, 228), 6, (80, 80, 255), -1)
        cv2.rectangle(image, (self.x - 12, 190), (self.x + 12, 200), (120, 255, 120), -1)
        cv2.circle(image, (20 + self._frame * 11 % 280, 50 + self._frame * 3 % 120), 7, WHITE, -1)


def script(games=2, shots=SHOTS):
    """A person's play, as pairs of a key (or None) and the seconds for which it is held."""
    for _ in range(games):
        yield from [(None, 1.0), ("enter", 0.1), (None, 1.0)]
        for shot in range(shots):
            yield from [("right" if shot % 4 < 2 else "left", 0.3), ("space", 0.15)]
        if shots == SHOTS:
            yield from [(None, 1.8), ("enter", 0.1), (None, 0.6)]


def watched(game, keys):
    """The play that screenbot would have collected."""
    from bot.desktop.events import InputEvent
    from bot.watching.play import WatchedPlay

    play = WatchedPlay(SIZE)
    for key, seconds in keys:
        if key:
            play.add_event(InputEvent("press", key))
            game.press(key)
        for _ in range(round(seconds * RATE)):
            play.add_frame(game.step([key]), len(play) / RATE)
        if key:
            play.add_event(InputEvent("release", key))
    return play


def main(screen_file):
    """`screen_file` gets the name of the screen, or "fading", for a stand-in who must know when to press a key."""
    import pygame

    pygame.display.init()
    pygame.display.set_caption("Star Dust")
    window, clock, game = pygame.display.set_mode(SIZE), pygame.time.Clock(), Arcade()
    names = {pygame.K_RETURN: "enter", pygame.K_SPACE: "space", pygame.K_LEFT: "left", pygame.K_RIGHT: "right"}
    while True:
        for event in pygame.event.get(pygame.KEYDOWN):
            game.press(names.get(event.key))
        image = game.step([name for key, name in names.items() if pygame.key.get_pressed()[key]])
        pygame.surfarray.blit_array(window, image[..., 2::-1].swapaxes(0, 1))
        pygame.display.flip()
        Path(screen_file).write_text("fading" if game._next or game._fade else game.screen)
        clock.tick(RATE)


if __name__ == "__main__":
    main(*sys.argv[1:])
