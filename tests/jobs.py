"""Recipes built in this process, without a store."""

import json
from dataclasses import dataclass
from importlib import import_module

import msgspec

from gvflab.layout import stage_module
from gvflab.specs.base import JobSpec
from gvflab.stages.contract import Product
from gvflab.store.pinning import pin_user_code


@dataclass
class Built:
    """A stage's product, as the next stage takes it."""

    job: JobSpec
    product: Product

    @property
    def facts(self):
        return self.product.facts

    def spec(self, kind):
        assert isinstance(self.job, kind)
        return self.job

    def read(self, name):
        return self.product.files[name]


def run_stage(spec, inputs):
    """The spec and the facts go by way of JSON, as those of a real job do."""
    spec = msgspec.json.decode(msgspec.json.encode(spec), type=type(spec))
    product = import_module(stage_module(spec.stage)).build(spec, inputs)
    facts = json.loads(json.dumps(product.facts, allow_nan=False))
    return Built(spec, Product(product.files, facts))


_BUILT = {}


def built(recipe):
    """With all that it is made from, each only once."""
    if recipe.key not in _BUILT:
        inputs = {role: list(map(built, some)) for role, some in recipe.inputs.items()}
        pin_user_code(recipe.code, recipe.user_files)
        _BUILT[recipe.key] = run_stage(recipe.spec, inputs)
    return _BUILT[recipe.key]
