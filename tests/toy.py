"""A game that tests can draw frame by frame, or run in a real window and make misbehave.

In the window, holding A scores, Enter leaves game over and the pause screen, and F2 starts again.
"""

import json
import os
import sys
import time
from pathlib import Path

import cv2
import numpy as np

SIZE = (240, 200)
BANNERS = {"over": ("GAME OVER", (40, 40, 200)), "menu": ("MENU", (200, 90, 20)), "pause": ("WAIT", (20, 160, 20))}
PROFILE = """
format = 1
[window]
title = "Toy Game"
size = [240, 200]
launch = {launch}
[view]
rate = 30
crop = [0, 40, 240, 140]
size = [32, 32]
[actions.move]
keys = [["a"], ["a", "left"], ["a", "right"]]
[readers.score]
rect = [0, 0, 150, 30]
samples = {{ "s1.png" = 12345, "s2.png" = 67890, "s3.png" = 7 }}
[readers.lives]
kind = "count"
rect = [160, 4, 76, 20]
samples = {{ "s1.png" = 3, "s2.png" = 1, "s3.png" = 0 }}
[screens.playing]
rect = [0, 182, 120, 18]
images = ["s1.png"]
[screens.over]
rect = [20, 80, 200, 40]
images = ["over.png"]
ends_episode = true
do = [{{ key = "enter" }}]
[screens.pause]
rect = [20, 80, 200, 40]
images = ["pause.png"]
do = [{{ key = "enter" }}]
[screens.menu]
rect = [20, 80, 200, 40]
images = ["menu.png"]
do = [{{ click = [120, 100] }}, {{ wait_for = "playing" }}]
"""


def draw(score=0, lives=3, screen=None, moment=0):
    """`screen` is one of BANNERS, "black", "white" or "unknown". A score of None is left out."""
    image = np.zeros((SIZE[1], SIZE[0], 4), np.uint8)
    if screen in ("black", "white"):
        return image + np.uint8(255 * (screen == "white"))
    image[:] = (50, 30, 30, 0)
    cv2.circle(image, (10 + moment * 7 % 220, 150), 8, (255, 255, 255), -1)
    if screen == "unknown":
        return image
    for place, digit in enumerate("" if score is None else str(score)):
        cv2.putText(image, digit, (4 + 20 * place, 23), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (255, 255, 255), 2)
    for life in range(lives):
        cv2.circle(image, (172 + 22 * life, 14), 7, (60, 60, 255), -1)
    cv2.putText(image, "LEVEL ONE", (4, 196), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 220, 220), 2)
    if screen:
        text, color = BANNERS[screen]
        image[80:120, 20:220, :3] = color
        cv2.putText(image, text, (40, 108), cv2.FONT_HERSHEY_SIMPLEX, 0.8, (255, 255, 255), 2)
    return image


class Toy:
    """The game's folder, with its profile. `extra` is added to game.toml."""

    def __init__(self, parent, extra="", frames_per_game=10**9):
        self.folder = Path(parent) / "toy"
        self.folder.mkdir(parents=True)
        self.path = self.folder / "game.toml"
        self.command = [sys.executable, __file__, str(self.folder), str(frames_per_game)]
        self.path.write_text(PROFILE.format(launch=json.dumps(self.command)) + extra)
        samples = {"s1": draw(12345, 3), "s2": draw(67890, 1), "s3": draw(7, 0)}
        for name, image in (samples | {name: draw(screen=name) for name in BANNERS}).items():
            (self.folder / f"{name}.png").write_bytes(cv2.imencode(".png", image[..., :3])[1].tobytes())
        (self.folder / "log").touch()

    def edit(self, old, new):
        assert old in self.path.read_text()
        self.path.write_text(self.path.read_text().replace(old, new))

    def order(self, state):
        """Show a screen; or be "stingy" and pay nothing; or be "stuck" on game over. A launch undoes them all.

        "fine" takes the whole score away, and is then stingy.
        """
        (self.folder / "next").write_text(state)
        (self.folder / "next").replace(self.folder / "order")

    def log(self, kind):
        """The values of the "start" (process id), "down" and "up" (key), "click" or "final" (score) lines so far."""
        lines = [line.split(" ", 1) for line in (self.folder / "log").read_text().split("\n")[:-1]]
        return [value for logged, value in lines if logged == kind]

    @property
    def pid(self):
        return int(self.log("start")[-1])


def main(folder, frames_per_game):
    if (folder / "broken").exists():
        sys.exit("A file is missing.")
    import pygame

    pygame.display.init()
    pygame.display.set_caption("Toy Game")
    size = tuple(map(int, os.environ["TOY_WINDOW"].split("x"))) if "TOY_WINDOW" in os.environ else SIZE
    window = pygame.display.set_mode(size).subsurface(0, 0, *SIZE)  # benchmarks ask for a larger window
    state, score, frames = "menu", 0, 0
    with (folder / "log").open("a", buffering=1) as log:
        print("start", os.getpid(), file=log)
        for moment in range(10**9):
            if (order := folder / "order").exists():
                state = order.read_text() or None
                order.unlink()
            if state == "fine":
                state, score = "stingy", 0
            for event in pygame.event.get():
                if event.type in (pygame.KEYDOWN, pygame.KEYUP):
                    print("down" if event.type == pygame.KEYDOWN else "up", pygame.key.name(event.key), file=log)
                key = event.key if event.type == pygame.KEYDOWN else None
                if event.type == pygame.MOUSEBUTTONDOWN:
                    print("click", *event.pos, file=log)
                    state = None if state == "menu" else state
                elif key == pygame.K_F2 or (key == pygame.K_RETURN and state == "over"):
                    state, score, frames = None, 0, 0
                elif key == pygame.K_RETURN and state == "pause":
                    state = None
            if state is None:
                frames += 1
                score += frames % 4 == 0 and pygame.key.get_pressed()[pygame.K_a]
                if state := "over" if frames >= frames_per_game else None:
                    print("final", score, file=log)
            image = draw(score, 3, {"stingy": None, "stuck": "over"}.get(state, state), moment)
            pygame.surfarray.blit_array(window, image[..., 2::-1].swapaxes(0, 1))
            pygame.display.update(window.get_rect())
            time.sleep(1 / 40)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
