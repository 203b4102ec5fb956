import torch
from torch.distributions import Categorical, Normal, kl_divergence

from bot.nets.distributions import Choices, Gaussians


def test_divergences_match_torchs():
    a, b, c, d = torch.randn(4, 5, 3, generator=torch.Generator().manual_seed(0))
    expected = sum(kl_divergence(Categorical(logits=old), Categorical(logits=new)) for old, new in ((c, a), (d, b)))
    torch.testing.assert_close(Choices([a, b]).divergence_from(Choices([c, d])), expected)
    expected = kl_divergence(Normal(c, d.exp()), Normal(a, b.exp())).sum(1)
    torch.testing.assert_close(Gaussians(a, b).divergence_from(Gaussians(c, d)), expected)
