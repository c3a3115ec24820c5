"""Draw one figure, or the report, as a page."""

from gvflab.analysis.results import Results
from gvflab.figures.drawing import sections
from gvflab.figures.page import render
from gvflab.stages.contract import Inputs, Product, Settings


def build(settings: Settings, inputs: Inputs) -> Product:
    tables = {table.settings["name"]: table.data("table.parquet") for table in inputs["tables"]}
    manifests = {key: each for table in inputs["tables"] for key, each in table.lineage.items()}
    results = Results(tables, settings["config"], manifests)
    name = settings["name"]
    page = render(name, sections(name, results), results, settings["command"])
    return Product({"figure.html": page.encode()})
