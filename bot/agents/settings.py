"""Everything about an agent that `--set` can change. No torch."""

from typing import Literal, Self

from pydantic import Field, model_validator

from bot.nets.shape import NetworkShape

Algo = Literal["ppo", "a2c", "dqn", "clone"]


class AgentSettings(NetworkShape):
    """The values here suit PPO on pictures; `resolve_settings` has those for other cases."""

    algo: Algo = Field("ppo", description="The learning rule")
    gamma: float = Field(0.9, ge=0, le=1, description="Discount per step")
    learning_rate: float = Field(1e-3, gt=0, le=1, description="Adam's step size")
    critic_learning_rate: float = Field(0, ge=0, le=1, description="For the critic's own layers; 0 is learning_rate")
    weight_decay: float = Field(0, ge=0, le=1, description="Pull of the weights towards 0, against fitting noise")
    max_gradient_norm: float = Field(0.5, gt=0, description="Longer gradients are scaled down to this")
    batch_size: int = Field(64, ge=0, le=8192, description="Steps in a minibatch; 0 is the whole rollout")
    motion_weight: float = Field(1, ge=0, description="Weight of guessing the last keys, which finds the player")
    demonstration_weight: float = Field(1, ge=0, description="Weight of the cloning or margin loss")
    demonstration_steps: int = Field(40_000, ge=1000, le=10**7, description="The most demonstration steps kept")
    save_every_updates: int = Field(0, ge=0, description="Also save after this many updates; 0 is off")
    save_every_episodes: int = Field(0, ge=0, description="Also save after this many episodes; 0 is off")

    rollout_steps: int = Field(128, ge=1, le=16_384, description="PPO, A2C: new steps for each update")
    rollout_episodes: int = Field(
        0, ge=0, le=1000, description="PPO, A2C: update after this many episodes, if sooner; 0 is off"
    )
    reuse_steps: int = Field(1024, ge=0, le=16_384, description="PPO, A2C: recent steps that are learnt from again")
    mirror: bool = Field(True, description="PPO, A2C: also learn from older glimpses with left and right swapped")
    rehearsal_weight: float = Field(0, ge=0, description="PPO, A2C: weight of dodging practised in imagination")
    epochs: int = Field(8, ge=1, le=100, description="PPO, A2C: how often each step is learnt from, on average")
    settle_steps: int = Field(
        3000, ge=0, description="PPO, A2C: the policy's rate halves by 3 times this, and ends at a quarter; 0 is off"
    )
    gae_lambda: float = Field(0.8, ge=0, le=1, description="PPO, A2C: trust in real rewards over the critic")
    clip: float = Field(0.2, gt=0, le=1, description="PPO: how far one update may move a probability")
    entropy_weight: float = Field(0.01, ge=0, description="PPO, A2C: reward for staying undecided")
    play_temperature: float = Field(
        1, ge=0.01, le=10, description="Below 1, a finished model explores less than it did in training"
    )
    value_weight: float = Field(0.5, ge=0, description="Weight of the critic's loss")
    transition_weight: float = Field(0.1, ge=0, description="PPO, A2C: weight of predicting the next features")
    transition_width: int = Field(64, ge=4, le=2048, description="Width of the transition model")
    transition_heads: int = Field(4, ge=1, le=64, description="Attention heads of the transition model")
    returns_end_at_reward: bool = Field(False, description="PPO, A2C: each reward ends a rally, and its return")
    max_policy_lag: int = Field(16, ge=0, description="PPO, A2C: drop steps played by weights more updates old")

    replay_steps: int = Field(100_000, ge=1000, le=10**7, description="DQN: steps kept, within 1 GB")
    warmup_steps: int = Field(1000, ge=1, description="DQN: steps before the first update")
    steps_per_update: int = Field(1, ge=1, description="DQN: new steps for each update; idle CPU adds more")
    n_step: int = Field(5, ge=1, le=32, description="DQN: real rewards in each target")
    target_every: int = Field(250, ge=1, description="DQN: updates between copies to the target network")
    epsilon_start: float = Field(1, ge=0, le=1, description="DQN: share of random actions at first")
    epsilon_end: float = Field(0.05, ge=0, le=1, description="DQN: share of random actions in the end")
    epsilon_steps: int = Field(5000, ge=1, description="DQN: steps from the one to the other")
    shift_pixels: int = Field(2, ge=0, le=16, description="DQN, clone: pictures are moved at random by up to this")
    margin: float = Field(0.5, gt=0, description="DQN: lead of a demonstrated action, in typical rewards")

    @property
    def segment_steps(self) -> int:
        """An actor cuts a segment at an episode's end, and whenever its step count is a multiple of this."""
        if self.algo == "dqn":
            return 32
        return 256 if self.algo == "clone" else self.rollout_steps

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.transition_width % self.transition_heads:
            raise ValueError("transition_width must be a multiple of transition_heads.")
        if self.algo in ("dqn", "clone") and not self.batch_size:
            raise ValueError(f"batch_size must be 1 or more for {self.algo}, which has no rollouts.")
        return self
