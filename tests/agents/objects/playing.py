"""Ways to have a tiny game played."""

import numpy as np

from bot.agents.algorithms import make_agent_policy, make_algorithm
from bot.agents.objects.actions import ActionSet
from bot.agents.objects.fitting import fit_world
from bot.agents.objects.memory import Memory
from bot.agents.settings.resolve import resolve_settings
from bot.core.segment import Segment
from bot.runtime.actor import Actor
from bot.runtime.ipc.messages import NewWeights
from bot.tracking.tracker import Tracker


class Link:
    def __init__(self, algorithm):
        self.algorithm, self.rewards = algorithm, []

    def send(self, segment):
        self.rewards += segment.rewards.tolist()
        self.algorithm.add(segment)
        while self.algorithm.update_due():
            self.algorithm.update()
        self.fresh = NewWeights.pack(self.algorithm.weights()).unpack()  # as in live play
        # A checkpoint refuses any number that is not finite.
        assert not [name for name, array in self.fresh.arrays.items() if not np.isfinite(array).all()]

    def receive(self):
        return vars(self).pop("fresh", None)


def learn(env, steps, **overrides):
    settings = resolve_settings(env.game_spec, None, None, overrides)
    link = Link(make_algorithm(env.game_spec, settings, seed=0, device="cpu"))
    actor = Actor(env, make_agent_policy(env.game_spec, settings), 0, link, settings.segment_steps)
    for _ in range(steps):
        actor.step()
    return link


def random_play(env, steps, policy=lambda env: env.action_space.sample()):
    memory, tracker = Memory(len(env.game_spec.heads), steps), Tracker()
    env.action_space.seed(0)
    while len(memory) < steps:
        tracker.forget_objects()
        observation, ended, played = env.reset(seed=len(memory))[0], False, []
        while not ended and len(memory) + len(played) < steps:
            objects, action = tracker.track(np.moveaxis(observation[-3:], 0, -1).copy()), policy(env)
            observation, reward, ended, *_ = env.step(action)
            played.append((objects, action, reward))
        objects, actions, rewards = map(np.array, zip(*played, strict=True))
        frames, ending = np.zeros((len(played) + 1, 1)), "terminated" if ended else "truncated"
        memory.add(Segment(frames, actions, rewards, 0 * rewards, 0, ending, objects=objects))
    history = memory.history()
    return history, fit_world(history, ActionSet(env.game_spec), None, np.random.default_rng(0))
