"""The learning rules by name."""

from bot.agents.cloning import Cloning
from bot.agents.dqn import DoubleDQN
from bot.agents.policy_gradient import PolicyGradient
from bot.agents.settings import AgentSettings
from bot.core.interfaces import Algorithm
from bot.core.spec import GameSpec


def make_algorithm(spec: GameSpec, settings: AgentSettings, *, seed: int, device: str) -> Algorithm:
    if settings.algo == "dqn":
        return DoubleDQN(spec, settings, seed, device)
    if settings.algo == "clone":
        return Cloning(spec, settings, seed, device)
    return PolicyGradient(spec, settings, seed, device)
