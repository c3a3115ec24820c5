"""One condition's recipes, under the names by which the catalogue's tables ask for them."""

from functools import cached_property

from msgspec.structs import replace

from gvflab.plan.auxiliary import shared
from gvflab.plan.auxiliary.runs import runs
from gvflab.plan.conditions import Condition
from gvflab.plan.recipes import Recipes
from gvflab.specs.auxiliary import (
    CombinationSpec,
    DiagnosticsSpec,
    ExperimentId,
    RunSpec,
    TrialSpec,
)
from gvflab.store.recipe import Recipe


class Experiment:
    """Each property makes its recipes when it is first asked for them."""

    def __init__(self, recipes: Recipes, condition: Condition) -> None:
        self.identity = condition.identity
        self.feature_norm = condition.feature_norm
        self._recipes = recipes
        self._condition = condition

    @cached_property
    def run(self) -> list[Recipe]:
        return runs(self._recipes, self._condition)

    @cached_property
    def encoder(self) -> list[Recipe]:
        return [encoder for run in self.run for encoder in run.inputs.get("encoder", ())]

    @property
    def centring(self) -> list[Recipe]:
        """For each encoder, the job that measures its centring on the main task."""
        specs = (run.spec for run in self.run)
        measured_again = any(isinstance(spec, RunSpec) and spec.agent.probe for spec in specs)
        return self.run if measured_again else self.encoder

    @property
    def pretraining_grid(self) -> list[Recipe]:
        if not self._condition.is_pretrained:
            return []
        return shared.grid(self._recipes, self._condition.source)

    @cached_property
    def trial(self) -> list[Recipe]:
        """The job that tries the environments before any training, unless they are the paper's.

        It is no job's input, so a change to it retrains nothing.
        """
        condition = self._condition
        config = condition.config
        task = condition.task
        source = None
        if condition.source is not condition:
            source = shared.real_environment(self._recipes, condition.source)
        elif condition.is_built_in:
            return []
        spec = TrialSpec(
            identity=ExperimentId(environment=self.identity.environment),
            environment=shared.real_environment(self._recipes, condition),
            source=source,
            task=shared.main_task(condition),
            pretrain_episodes=task.pretrain_episodes,
            replay_capacity=config.learning.replay_capacity,
            convolutions=tuple(task.convolutions),
            crop=task.cropped_pixels,
            cell=task.cell,
        )
        return [self._recipes.make(spec, self.identity.environment)]

    @cached_property
    def diagnostics(self) -> list[Recipe]:
        if not self.encoder:
            return []
        condition = self._condition
        spec = DiagnosticsSpec(
            identity=shared.experiment_id(condition),
            environment=shared.environment(self._recipes, condition),
            discount=condition.task.discount,
            step_limit=condition.task.step_limit,
            probe=shared.main_task_probe(condition),
        )
        return [shared.make(self._recipes, condition, spec, encoder=self.encoder, run=self.run)]

    @cached_property
    def combination(self) -> list[Recipe]:
        if not self.encoder:
            return []
        condition = self._condition
        given = condition.config.combination
        spec = CombinationSpec(
            identity=replace(shared.experiment_id(condition), salt=condition.salt),
            environment=shared.environment(self._recipes, condition),
            discount=condition.task.discount,
            step_limit=condition.task.step_limit,
            episodes=given.episodes,
            alphas=tuple(given.alphas),
            beta=given.beta,
            lambda_=given.lambda_,
            epsilon=given.epsilon,
        )
        return [shared.make(self._recipes, condition, spec, encoder=self.encoder)]
