"""Choose a condition's pre-training step size: the one on whose encoders the judge does best.

The judge is one fixed main-task agent. The encoders that it learns on are not kept.
"""

from collections import defaultdict
from collections.abc import Mapping
from statistics import fmean
from typing import Any

from msgspec.structs import replace

from gvflab.specs.auxiliary import PretrainTuningSpec
from gvflab.stages.auxiliary import agents
from gvflab.stages.auxiliary.encoder import EncoderMaker
from gvflab.stages.auxiliary.main_task import Block, task_of
from gvflab.stages.auxiliary.step_size_search import search
from gvflab.stages.contract import Inputs, Product


def build(spec: PretrainTuningSpec, inputs: Inputs) -> Product:
    maker = EncoderMaker(spec.environment, spec.encoder, inputs, [spec.task.step_limit])
    task = task_of(spec.task, maker.world)
    encoder_facts: dict[float, list[Mapping[str, Any]]] = defaultdict(list)

    def make_block(position: int, step_size: float) -> Block:
        identity = replace(spec.identity, block=spec.blocks[position].index)
        product = maker.make(identity, step_size, position)
        encoder_facts[step_size].append(product.facts)
        shape = maker.world.environment.shape
        encoder = agents.frozen_encoder(spec.encoder, product.files.__getitem__, shape)
        return Block(identity, spec.judge, task, maker.world, encoder)

    facts = search(task, spec.step_sizes, spec.blocks, make_block, spec.judge_step_size)
    for candidate in facts["sweep"]:
        fits = [each["gvf_fit"] for each in encoder_facts[candidate["step_size"]]]
        candidate["gvf_fit"] = None if None in fits else fmean(fits)
    facts["updates"] += sum(each["updates"] for some in encoder_facts.values() for each in some)
    facts["steps"] = round(fmean(each["steps"] for each in encoder_facts[facts["step_size"]]))
    return Product({}, facts)
