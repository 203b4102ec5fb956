"""Plays pygame's Aliens over and over, with a black screen between games. By itself it quits after one."""

import sys

import pygame

sys.path.append("/usr/share/doc/python-pygame-doc/examples")
import aliens

while True:
    aliens.SCORE = 0
    aliens.main()
    pygame.display.get_surface().fill("black")
    pygame.display.flip()
    pygame.time.wait(500)
