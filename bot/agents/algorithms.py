"""The learning rules by name."""

from bot.agents.policy_gradient import PolicyGradient
from bot.agents.settings import AgentSettings
from bot.core.interfaces import Algorithm
from bot.core.spec import GameSpec


def make_algorithm(spec: GameSpec, settings: AgentSettings, *, seed: int, device: str) -> Algorithm:
    return PolicyGradient(spec, settings, seed, device)
