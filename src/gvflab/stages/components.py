"""From a spec to the environment, and to any other class that a stage loads by name."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from importlib import import_module
from typing import Any

from gvflab.environments.checked import Checked, unchecked
from gvflab.environments.environment import Environment
from gvflab.environments.tabulated import Table, Tabulated
from gvflab.errors import UserError
from gvflab.json_values import unpacked
from gvflab.specs.base import Component
from gvflab.specs.environments import EnvironmentSpec, FromTable, StepLimit
from gvflab.stages.contract import Input, cleanups
from gvflab.streams import seeded_globals, stream


def load(component: Component, base: Any) -> Callable[..., Any]:
    """The last subclass of `base` that the component's module defines, with its options bound."""
    with seeded_globals(stream("import")):
        module = import_module(component.module)
    classes = [
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, base)
        if value.__module__ == module.__name__
    ]
    if not classes:
        raise UserError(f"{module.__file__} must define a subclass of {base.__name__}.")
    return partial(classes[-1], **unpacked(component.options))


def construct(component: Component, base: Any) -> Any:
    """An instance that is the same in every job, even if its class draws random numbers."""
    make = load(component, base)
    with seeded_globals(stream("construction")):
        return make()


class World:
    """A job's environment, and the step limits that really apply in it."""

    def __init__(
        self, spec: EnvironmentSpec, limits: Sequence[StepLimit], grid: Sequence[Input] = ()
    ) -> None:
        """`limits` are those that it will be played with. A table is read from `grid`."""
        self._spec = spec
        self._limits = limits
        self._grid = grid
        self.environment = self.another()

    def another(self) -> Environment:
        """A further instance, which is closed when the job ends."""
        environment = make_environment(self._spec, self._grid)
        cleanups.callback(environment.close)
        environment.allow(max(asked_steps(limit, environment) for limit in self._limits))
        return environment

    def with_limit(self, limit: StepLimit) -> World:
        """The same task in a further instance, to be played with this limit alone."""
        return World(self._spec, [limit], self._grid)

    def steps(self, limit: StepLimit) -> int:
        """The steps after which an episode is cut short, by this limit or by the environment."""
        asked = asked_steps(limit, self.environment)
        return min(asked, unchecked(self.environment).own_limit or asked)

    @property
    def reward_threshold(self) -> float | None:
        threshold: float | None = unchecked(self.environment).registered.get("solved_at")
        return threshold


def asked_steps(limit: StepLimit, environment: Environment) -> int:
    return int(unchecked(environment).registered["step_limit"]) if limit == "registered" else limit


def make_environment(spec: EnvironmentSpec, grid: Sequence[Input] = ()) -> Environment:
    if isinstance(spec, FromTable):
        return Tabulated(Table(**grid[0].read("table.safetensors")))
    made: Environment = construct(spec.component, Environment)
    if spec.scaled_like:
        with closing(make_environment(spec.scaled_like)) as source:
            made.scale_like(unchecked(source))
    if spec.component.module.startswith("gvflab.") and not made.registered:
        return made
    return Checked(made, getattr(made, "id", type(made).__name__))
