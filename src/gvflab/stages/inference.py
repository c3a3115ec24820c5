"""A table that is inferred from other tables, such as the contrasts or the verdicts."""

from gvflab.analysis.results import Results
from gvflab.catalogue import INFERRED
from gvflab.stages.contract import Inputs, Product, Settings


def build(settings: Settings, inputs: Inputs) -> Product:
    tables = {table.settings["name"]: table.data("table.parquet") for table in inputs["tables"]}
    frame = INFERRED[settings["name"]].function()(Results(tables, settings["config"]))
    return Product({"table.parquet": frame.to_arrow()})
