"""Choose a condition's pre-training step size: the one on whose encoders the judge does best.

The judge is one fixed main-task agent. The encoders that it learns on are not kept.
"""

from collections import defaultdict
from collections.abc import Mapping
from statistics import fmean
from typing import Any

from gvflab.auxiliary.freezing import Frozen
from gvflab.stages import encoder, parts
from gvflab.stages.choosing import choose, in_block
from gvflab.stages.contract import Inputs, Product, Settings
from gvflab.stages.frozen import frozen


def build(settings: Settings, inputs: Inputs) -> Product:
    settings, plain = parts.world(settings, inputs)
    made: dict[float, list[Mapping[str, Any]]] = defaultdict(list)

    def pretrained(step_size: float, block: int) -> Frozen:
        own = {**in_block(settings, block), **settings["encoder"], "step_size": step_size}
        teacher = inputs.get("teacher", ())[block : block + 1]
        product = encoder.build(own, {**inputs, "teacher": teacher})
        made[step_size].append(product.facts)
        return frozen(own, product.files.__getitem__, plain.shape)

    facts = choose(settings, plain, pretrained)
    for trial in facts["sweep"]:
        fits = [each["gvf_fit"] for each in made[trial["step_size"]]]
        trial["gvf_fit"] = None if None in fits else fmean(fits)
    facts["updates"] += sum(each["updates"] for some in made.values() for each in some)
    facts["steps"] = round(fmean(each["steps"] for each in made[facts["step_size"]]))
    return Product({}, facts)
