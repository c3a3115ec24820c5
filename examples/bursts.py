"""A policy: hold a random action for a random, heavy-tailed number of steps."""

from gvflab.auxiliary.policies.policy import Policy


class Bursts(Policy):
    def __init__(self, context, exponent=2.0):
        super().__init__(context)
        self.exponent = exponent

    def start(self, episode):
        self.steps_left = 0

    def act(self, observation):
        if self.steps_left == 0:
            self.action = self.uniform()
            self.steps_left = self.rng.zipf(self.exponent)
        self.steps_left -= 1
        return self.action
