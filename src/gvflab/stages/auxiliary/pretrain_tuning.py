"""Choose a condition's pre-training step size: the one on whose encoders the judge does best.

The judge is one fixed main-task agent. The encoders that it learns on are not kept.
"""

from collections import defaultdict
from collections.abc import Mapping
from statistics import fmean
from typing import Any

from gvflab.stages.auxiliary import encoder
from gvflab.stages.auxiliary.frozen import frozen
from gvflab.stages.auxiliary.main_task import Block
from gvflab.stages.auxiliary.step_size_search import choose
from gvflab.stages.components import source_of, world
from gvflab.stages.contract import Inputs, Product, Settings


def build(settings: Settings, inputs: Inputs) -> Product:
    settings, plain = world(settings, inputs)
    source = source_of(settings, inputs, plain)
    made: dict[float, list[Mapping[str, Any]]] = defaultdict(list)

    def judged(judge: Settings, index: int, step_size: float) -> Block:
        own = {**judge, **settings["encoder"], "step_size": step_size}
        product = encoder.make(own, inputs, index, plain, source)
        made[step_size].append(product.facts)
        return Block(judge, plain, frozen(own, product.files.__getitem__, plain.shape))

    facts = choose(settings, judged)
    for trial in facts["sweep"]:
        fits = [each["gvf_fit"] for each in made[trial["step_size"]]]
        trial["gvf_fit"] = None if None in fits else fmean(fits)
    facts["updates"] += sum(each["updates"] for some in made.values() for each in some)
    facts["steps"] = round(fmean(each["steps"] for each in made[facts["step_size"]]))
    return Product({}, facts)
