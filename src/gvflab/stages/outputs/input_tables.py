"""A stage's input tables, as results."""

from gvflab.analysis.results import Results
from gvflab.stages.contract import Inputs, Settings


def results_of(settings: Settings, inputs: Inputs) -> Results:
    tables = {table.settings["name"]: table.data("table.parquet") for table in inputs["tables"]}
    manifests = {key: each for table in inputs["tables"] for key, each in table.lineage.items()}
    return Results(tables, settings["config"], manifests)
