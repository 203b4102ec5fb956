"""A pointer head that has learnt "point at the bright thing" must do so wherever it is."""

import numpy as np
import pytest
import torch

from bot.core.spec import GameSpec, PointerHead
from bot.nets.network import Network
from bot.nets.pointer import REACH
from bot.nets.shape import NetworkShape


@torch.no_grad()
def pointed_at(head, window, shift=(0, 0)):
    """The grid cell chosen for this unrotated picture, by a network wired to point at brightness."""
    view = np.roll(np.rot90(window, -head.rotate // 90), shift[::-1], (0, 1))
    network = Network(GameSpec((1, *view.shape), 1, (head,)), NetworkShape(channels=(4,), normalise="none"))
    network.trunk.encoder.convolutions[0].weight.fill_(1)
    readouts = network.heads[0].readouts
    if "near" in readouts:
        readouts["near"].weight[:, :, 1, 1] = 1
    else:
        next(iter(readouts.values())).weight.unflatten(0, (REACH, -1))[REACH // 2] = 1
    inputs = network.normaliser(torch.tensor(view.copy())[None, None])
    scores = network.from_inputs(inputs, torch.tensor([shift]).float() if any(shift) else None).scores[0]
    return divmod(int(scores.argmax()), head.columns)[::-1]


def spot(x, y, width=90, height=62):
    window = np.zeros((height, width), np.uint8)
    window[y - 1 : y + 1, x - 1 : x + 1] = 255
    return window


@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
@pytest.mark.parametrize(("column", "row"), [(0, 0), (8, 1), (3, 5)])
def test_the_grid_lies_over_the_unrotated_view(rotate, column, row):
    head = PointerHead("aim", 9, 6, rotate=rotate)
    window = spot(10 * column + 5, 10 * row + 6)
    assert pointed_at(head, window) == (column, row)


@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
def test_the_grid_follows_a_shifted_picture(rotate):
    assert pointed_at(PointerHead("aim", 9, 6, rotate=rotate), spot(35, 26), shift=(10, -20)) == (3, 2)


def test_the_grid_may_cover_part_of_the_view():
    assert pointed_at(PointerHead("aim", 3, 2, area=(0.5, 0.5, 0.5, 0.5)), spot(82, 38)) == (2, 0)


def test_one_row_outside_the_view_sees_all_that_is_in_its_columns():
    head = PointerHead("aim", 9, 1, area=(0, -0.3, 1, 0.05))
    assert [pointed_at(head, spot(65, y)) for y in (3, 58)] == [(6, 0), (6, 0)]


def test_one_column_sees_all_that_is_in_its_rows():
    assert pointed_at(PointerHead("aim", 1, 6, area=(0.9, 0, 0.1, 1)), spot(5, 46)) == (0, 4)


def test_a_grid_finer_than_the_map_can_choose_each_of_its_cells():
    torch.manual_seed(0)
    network = Network(GameSpec((1, 48, 48), 1, (PointerHead("aim", 48, 48),)), NetworkShape())
    optimiser = torch.optim.Adam(network.parameters(), 3e-3)
    for _ in range(40):
        cells = torch.randint(48 * 48, (8,))
        scores = network.scores(255 * torch.nn.functional.one_hot(cells, 48 * 48).view(8, 1, 48, 48))[0]
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(scores, cells).backward()
        optimiser.step()
    assert (scores.argmax(1) == cells).all()
