import pygame
import pytest

from bot.core.pixels import Rect
from bot.core.spec import ChoiceHead, PointerHead
from bot.practice.controls import Keyboard, Pointer


def choices(*steps):
    """Each step is its events, such as "+left -left"."""
    keyboard = Keyboard(ChoiceHead("move", ("none", "left", "right")))
    for step in steps:
        for event in step.split():
            kind = pygame.KEYDOWN if event[0] == "+" else pygame.KEYUP
            keyboard.notice(pygame.Event(kind, scancode=getattr(pygame, f"KSCAN_{event[1:].upper()}")))
        yield keyboard.take_choice()


def test_a_held_key_counts_until_it_is_released():
    assert list(choices("+left", "", "-left")) == [1, 1, 0]


def test_a_tap_between_two_steps_counts_once():
    assert list(choices("+right -right", "")) == [2, 0]


def test_the_later_of_two_keys_wins_and_other_keys_are_ignored():
    assert list(choices("+right", "+left", "+up +a", "-left")) == [2, 1, 1, 2]


@pytest.mark.parametrize(("position", "cell"), [((10, 20), 0), ((25, 39), 5), ((0, 999), 8), ((999, 0), 3)])
def test_the_pointer_picks_the_nearest_cell(position, cell):
    pointer = Pointer(PointerHead("point", columns=4, rows=3), Rect(10, 20, 40, 30))
    pointer.notice(pygame.Event(pygame.MOUSEMOTION, pos=position))
    assert pointer.take_choice() == cell
