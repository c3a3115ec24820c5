"""A table that is inferred from other tables, such as the contrasts or the verdicts."""

from gvflab.catalogue import INFERRED
from gvflab.stages.contract import Inputs, Product, Settings
from gvflab.stages.outputs.input_tables import results_of


def build(settings: Settings, inputs: Inputs) -> Product:
    frame = INFERRED[settings["name"]].build(results_of(settings, inputs))
    return Product({"table.parquet": frame.to_arrow()})
