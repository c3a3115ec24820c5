"""Choose a condition's pre-training step size. The encoders that it makes are not kept."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from statistics import fmean
from typing import Any

from msgspec.structs import replace

from gvflab.auxiliary.pretrain_tuning import Candidate, winner
from gvflab.progress import log
from gvflab.specs.auxiliary import PretrainTuningSpec
from gvflab.stages.auxiliary.encoder import EncoderMaker
from gvflab.stages.contract import Inputs, Product

EncoderFacts = Sequence[Mapping[str, Any]]


def build(spec: PretrainTuningSpec, inputs: Inputs) -> Product:
    maker = EncoderMaker(spec.environment, spec.encoder, inputs)
    encoders: dict[float, EncoderFacts] = {}
    candidates = []
    for step_size in spec.step_sizes:
        encoders[step_size] = [
            maker.make(replace(spec.identity, block=block), step_size, block).facts
            for block in range(spec.encoders)
        ]
        candidates.append(_candidate(step_size, encoders[step_size]))
        log.info("step size %g has a fit of %s", step_size, candidates[-1].gvf_fit)

    best = winner(candidates)
    facts = {
        "step_size": best.step_size,
        "by": "fit" if any(each.merit for each in candidates) else "middle",
        "at_edge": best.step_size in (spec.step_sizes[0], spec.step_sizes[-1]),
        "sweep": [asdict(candidate) for candidate in candidates],
        "updates": sum(each["updates"] for some in encoders.values() for each in some),
        "steps": round(fmean(each["steps"] for each in encoders[best.step_size])),
    }
    return Product({}, facts)


def _candidate(step_size: float, encoders: EncoderFacts) -> Candidate:
    def mean(name: str) -> float | None:
        values = [each[name] for each in encoders]
        return None if None in values else fmean(values)

    failed = any(each["diverged"] or each["constant"] for each in encoders)
    return Candidate(step_size, mean("gvf_fit"), mean("gvf_fit_without_offsets"), failed)
