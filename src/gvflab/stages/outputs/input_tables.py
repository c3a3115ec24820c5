"""A stage's input tables, as results."""

from gvflab.analysis.results import Results
from gvflab.specs.outputs import InferenceSpec, ShownConfig, TableSpec
from gvflab.stages.contract import Input, Inputs


def results_of(config: ShownConfig, inputs: Inputs) -> Results:
    tables = {_name_of(table): table.data("table.parquet") for table in inputs["tables"]}
    manifests = {key: each for table in inputs["tables"] for key, each in table.lineage.items()}
    return Results(tables, config, manifests)


def _name_of(table: Input) -> str:
    if table.stage == TableSpec.stage:
        return table.spec(TableSpec).name
    return table.spec(InferenceSpec).name
