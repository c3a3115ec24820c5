"""A table that is inferred from other tables, such as the contrasts or the verdicts."""

from gvflab.catalogue import INFERRED
from gvflab.specs.outputs import InferenceSpec
from gvflab.stages.contract import Inputs, Product
from gvflab.stages.outputs.input_tables import results_of


def build(spec: InferenceSpec, inputs: Inputs) -> Product:
    frame = INFERRED[spec.name].build(results_of(spec.config, inputs))
    return Product({"table.parquet": frame.to_arrow()})
