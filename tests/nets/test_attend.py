import torch

from bot.nets.attend import Attend, activity_of, attention_weights


def random_inputs():
    generator = torch.Generator().manual_seed(1)
    shapes = [(3, 7, 4), (2, 4), (2, 7), (7, 2)]
    return [torch.randn(shape, generator=generator, dtype=torch.float64) for shape in shapes]


def test_the_written_gradient_matches_finite_differences():
    *learnt, places = random_inputs()
    assert torch.autograd.gradcheck(Attend.apply, [*(tensor.requires_grad_() for tensor in learnt), places])


def test_one_active_cell_outweighs_hundreds_of_empty_ones():
    cells = torch.zeros(1, 441, 4)
    cells[0, 17] = 2.0
    weights = attention_weights(cells, torch.zeros(1, 4), torch.zeros(1, 441), activity_of(cells))
    assert weights[0, 0, 17] > 0.9
