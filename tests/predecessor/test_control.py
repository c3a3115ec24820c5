"""The compiled CartPole agents, held against Gymnasium and torch autograd."""

import gymnasium
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from protocol import cartpole_agent

from gvflab.environments.environment import Environment
from gvflab.predecessor import cartpole, network
from gvflab.predecessor.control import MIXTURES, train
from gvflab.streams import stream

WIDTH = 6
SIZES = (4, WIDTH, 2)


def action_values(w, observation):
    """The network in torch, and its last hidden layer."""
    W1, W2, W3 = w.split([5 * WIDTH, (WIDTH + 1) * WIDTH, (WIDTH + 1) * 2])
    W1, W2, W3 = W1.view(5, -1), W2.view(WIDTH + 1, -1), W3.view(WIDTH + 1, -1)
    h = torch.relu(torch.tensor(observation) @ W1[:-1] + W1[-1])
    h = torch.relu(h @ W2[:-1] + W2[-1])
    return h @ W3[:-1] + W3[-1], h


def evaluate(weights, observation):
    """q, its gradient for each action by autograd, and the last layer's input."""
    w = torch.tensor(weights, requires_grad=True)
    q, h = action_values(w, observation)
    gradients = [torch.autograd.grad(value, w, retain_graph=True)[0].numpy() for value in q]
    return q.detach().numpy(), gradients, np.append(h.detach().numpy(), 1)


def reference_run(method, agent, episodes, rng, step_limit):
    """Each method spelled out without mixtures, on Gymnasium's own CartPole."""
    w, last = network.initial_weights(SIZES, rng), (WIDTH + 1) * 2
    head, returns = np.zeros((last, WIDTH + 1)), []
    env = gymnasium.make("CartPole-v1", max_episode_steps=step_limit)
    env.unwrapped.np_random = rng
    for _ in range(episodes):
        env.reset()
        sampled, used = np.zeros((2, len(w)))
        total, terminal, truncated = 0, False, False
        while not (terminal or truncated):
            q, gradients, h = evaluate(w, env.unwrapped.state / cartpole.STATE_SCALES)
            action = int(rng.random() * 2) if rng.random() < agent.epsilon else q.argmax()
            decay = agent.gamma * agent.lambda_
            past = decay * sampled
            if method != "q_lambda":
                target = decay * (sampled if method == "expected_trace" else used)[-last:]
                head += agent.beta * np.outer(target - head @ h, h) / (h @ h)
                past[-last:] = head @ h
            kept = action == q.argmax()
            sampled = kept * decay * sampled + gradients[action]
            used = kept * past + gradients[action]

            _, reward, terminal, truncated, _ = env.step(action)
            total += reward
            following = evaluate(w, env.unwrapped.state / cartpole.STATE_SCALES)[0].max()
            delta = (
                agent.reward_scale * reward + agent.gamma * (not terminal) * following - q[action]
            )
            w = w + agent.alpha * delta * used / (used @ used)
        returns.append(total)
    return returns, w


def test_dynamics_are_gymnasiums_step_by_step():
    env = gymnasium.make("CartPole-v1")
    assert env.spec.max_episode_steps == cartpole.STEP_LIMIT
    rng, left_the_track = np.random.default_rng(0), set()
    for seed in range(30):
        env.reset(seed=seed)
        assert_allclose(cartpole.reset(np.random.default_rng(seed)), env.unwrapped.state)
        terminal = truncated = False
        while not (terminal or truncated):
            state = tuple(map(float, env.unwrapped.state))
            # Balancing around a lean drives the cart off the track; random pushes drop the pole.
            action = int(state[2] + 0.3 * state[3] > 0.05 if seed % 2 else rng.integers(2))
            following, ours = cartpole.step(state, action)
            _, reward, terminal, truncated, _ = env.step(action)
            assert_allclose(following, env.unwrapped.state, rtol=0, atol=1e-13)
            assert (ours, reward) == (terminal, 1)
        left_the_track.add(abs(following[0]) > 2.4)
    assert left_the_track == {True, False}


@pytest.mark.parametrize("action", [0, 1])
def test_the_gradient_is_autograds(rng, action):
    w = network.initial_weights(SIZES, rng)
    layers = network.layers_of(w, SIZES)
    for observation in rng.normal(size=(10, 4)):
        q, inputs = network.forward(layers, observation)
        gradient = np.zeros_like(w)
        network.add_gradient(network.layers_of(gradient, SIZES), layers, inputs, action)
        true_q, true_gradients, _ = evaluate(w, observation)
        assert_allclose(q, true_q, atol=1e-14)
        assert_allclose(gradient, true_gradients[action], atol=1e-14)


class InPython(Environment):
    actions, shape = 2, (4,)

    def reset(self, rng):
        self.state = cartpole.reset(rng)
        return cartpole.observe(self.state)

    def step(self, action):
        self.state, terminal = cartpole.step(self.state, action)
        return cartpole.observe(self.state), 1, terminal, False


@pytest.mark.parametrize("environment", [None, InPython()])
@pytest.mark.parametrize("method", MIXTURES)
def test_a_run_matches_the_reference_through_cuts_falls_and_truncations(method, environment):
    agent = cartpole_agent(alpha=0.5, beta=0.3, epsilon=0.4, width=WIDTH)
    returns, weights = reference_run(method, agent, 12, stream("test"), step_limit=12)
    run = train(method, agent, 12, stream("test"), 12, environment)
    assert min(returns) < max(returns) == 12
    assert_array_equal(run.returns, returns)
    assert_allclose(run.weights, weights, atol=1e-10)


@pytest.mark.parametrize("method", MIXTURES)
def test_the_agents_learn_to_balance(method):
    runs = [train(method, cartpole_agent(), 400, stream("test", seed)) for seed in range(3)]
    assert np.mean([run.returns[-100:] for run in runs]) > 150


def test_a_diverged_run_is_flagged_and_keeps_its_episodes(rng):
    run = train("q_lambda", cartpole_agent(alpha=100), 50, rng)
    assert run.diverged
    assert len(run.returns) == 50
    assert run.returns[-1] == 0
    elsewhere = train("q_lambda", cartpole_agent(alpha=100), 50, rng, environment=InPython())
    assert elsewhere.diverged
    assert 5 < elsewhere.returns[-1] < 15  # The worst of twenty random episodes.


def test_bad_arguments_are_refused(rng):
    with pytest.raises(ValueError, match="one of q_lambda"):
        train("sarsa", cartpole_agent(), 1, rng)
    with pytest.raises(ValueError, match="epsilon"):
        cartpole_agent(epsilon=2)
