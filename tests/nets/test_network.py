import pytest
import torch

from bot.core.spec import ChoiceHead, GameSpec, PointerHead
from bot.nets.auxiliary import PAST_ACTIONS, TransitionModel
from bot.nets.distributions import argmax_logits
from bot.nets.network import Network
from bot.nets.shape import NetworkShape

HEADS = (ChoiceHead("move", ("a", "b", "c")), PointerHead("aim", 5, 4))
SPEC = GameSpec((1, 40, 40), 2, HEADS)


def scrambled(spec=SPEC, **shape):
    """A network whose heads, which start at zero, have opinions."""
    torch.manual_seed(0)
    network = Network(spec, NetworkShape(**shape))
    for parameter in network.parameters():
        parameter.data += 0.05 * torch.randn_like(parameter)
    return network


def pictures(count, spec=SPEC):
    return torch.randint(0, 256, (count, *spec.observation_shape), dtype=torch.uint8)


def test_a_samples_output_does_not_depend_on_its_batch():
    network, batch = scrambled(), pictures(5)
    together, alone = network(batch), network(batch[2:3])
    for many, one in zip([together.value, *together.scores], [alone.value, *alone.scores], strict=True):
        torch.testing.assert_close(many[2:3], one, atol=1e-4, rtol=1e-4)


def test_queries_and_keys_get_gradient():
    network = scrambled()
    output = network(pictures(3))
    # The first head learns from the keys alone, and the others from whatever uses the features.
    motion_loss = network.motion.loss(output.encoding.player, torch.ones(3, PAST_ACTIONS, 2, dtype=torch.int64))
    (output.scores[0].square().sum() + motion_loss).backward()
    attention = network.trunk.encoder.attention
    assert (attention.queries.grad.abs().sum(1) > 0).all()
    assert (attention.leanings.grad.abs().sum(1) > 0).all()

    cells = torch.rand(1, len(attention.places), 16, requires_grad=True)
    _, where = attention(cells)
    where.sum().backward()  # a place depends on the cells only through their keys
    assert cells.grad.abs().sum() > 0
    torch.testing.assert_close(where, attention.weights(cells) @ attention.places)


@pytest.mark.parametrize("frame_shape", [(1, 1, 1), (3, 37, 101), (3, 210, 160), (7,)])
@pytest.mark.parametrize(
    "shape", [{}, {"channels": (8, 8), "strides": (2, 3), "normalise": "imagenet", "hidden": (9,)}]
)
def test_any_view_gives_one_value_and_a_score_for_each_choice(frame_shape, shape):
    spec = GameSpec(frame_shape, 2, (*HEADS, PointerHead("dot", 1, 1), PointerHead("rail", 1, 6, rotate=90)))
    output = scrambled(spec, **shape)(pictures(3, spec))
    assert output.value.shape == (3,)
    assert [tuple(scores.shape) for scores in output.scores] == [(3, 3), (3, 20), (3, 1), (3, 6)]
    assert all(scores.isfinite().all() for scores in output.scores)


def test_the_background_goes_and_what_is_left_has_unit_size():
    normaliser = scrambled().normaliser
    frames = torch.randint(100, 200, (1, 1, 40, 40), dtype=torch.uint8).repeat(30, 1, 1, 1)
    for step in range(30):
        frames[step, 0, step, 5] += 20
    normaliser.observe(frames)
    inputs = normaliser(frames[:2].view(1, 2, 40, 40))
    assert inputs.nonzero().tolist() == [[0, 0, 0, 5], [0, 1, 1, 5]]
    assert inputs.max() == pytest.approx(1)


def test_vector_statistics_cover_all_that_was_seen():
    normaliser = scrambled(GameSpec((3,), 1, HEADS)).normaliser
    values = torch.randn(100, 3) * 50 + torch.arange(100)[:, None]
    normaliser.observe(values[:30])
    normaliser.observe(values[30:])
    torch.testing.assert_close(normaliser(values), (values - values.mean(0)) / values.std(0, correction=0))


def test_new_units_for_the_value_keep_its_predictions():
    network, batch = scrambled(), pictures(3)
    before = network.value.to_return(network(batch).value)
    network.value.rescale(5, 20)
    torch.testing.assert_close(network.value.to_return(network(batch).value), before)


def test_scaling_the_scores_scales_every_head():
    network, batch = scrambled(), pictures(3)
    before = network.scores(batch)
    network.scale_scores(3)
    torch.testing.assert_close(network.scores(batch), [3 * scores for scores in before], atol=1e-4, rtol=1e-4)


def test_the_transition_model_has_a_detached_target_and_a_one_hot_token_for_each_head():
    torch.manual_seed(0)
    model = TransitionModel(SPEC, 8, 16, 4)
    features, following = torch.randn(2, 8, requires_grad=True), torch.randn(2, 8, requires_grad=True)
    actions = torch.tensor([[0, 7], [2, 7]])
    model.loss(features, actions, following).backward()
    assert following.grad is None
    assert all(each.grad.abs().sum() > 0 for each in (features, model.query.weight, model.key.weight))
    used = [token.weight.grad.abs().sum(0).nonzero().flatten().tolist() for token in model.action_tokens]
    assert used == [[0, 2], [7]]
    torch.testing.assert_close(model(features, actions)[:1], model(features[:1], actions[:1]))


@pytest.mark.parametrize("means", [[0.0, 0.0, 0.0], [5.0, 5.0, 6.0], [0.3, -1.0, 2.0]])
def test_the_argmax_of_a_gaussian_is_not_clipped_towards_the_first_action(means):
    torch.manual_seed(0)
    means = torch.tensor([means])
    drawn = (means + torch.randn(50_000, 3)).argmax(1).bincount() / 50_000
    torch.testing.assert_close(argmax_logits(means).softmax(1)[0], drawn, atol=0.01, rtol=0)
