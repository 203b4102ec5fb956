"""The window that `screenbot doctor` tries things on. Run as a script, it logs the input it gets to a file."""

import os
import sys
from pathlib import Path

SIZE = (480, 320)
LEFT_COLOUR, RIGHT_COLOUR = (30, 90, 200), (240, 170, 40)


def main(log_file: Path) -> None:
    os.environ["SDL_MOUSE_FOCUS_CLICKTHROUGH"] = "1"
    os.environ["SDL_WINDOWS_DPI_AWARENESS"] = "permonitorv2"
    if sys.platform == "linux":
        os.environ["SDL_FRAMEBUFFER_ACCELERATION"] = "0"
    import pygame

    pygame.display.init()
    pygame.display.set_caption("screenbot doctor: hands off for a moment")
    surface = pygame.display.set_mode(SIZE)
    with log_file.open("a", buffering=1) as log:
        while True:
            for event in pygame.event.get():
                if event.type == pygame.QUIT:
                    return
                if event.type == pygame.KEYDOWN and event.scancode == pygame.KSCAN_W:
                    print("key w", file=log)
                elif event.type == pygame.MOUSEBUTTONDOWN:
                    print("click", *event.pos, file=log)
                elif event.type == pygame.MOUSEMOTION:
                    print("motion", *event.rel, file=log)
            surface.fill(LEFT_COLOUR)
            surface.fill(RIGHT_COLOUR, (SIZE[0] // 2, 0, *SIZE))
            pygame.display.flip()
            pygame.time.wait(20)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
