"""Draw one figure, or the report, as a page."""

from gvflab.figures.drawing import sections
from gvflab.figures.page import render
from gvflab.stages.contract import Inputs, Product, Settings
from gvflab.stages.outputs.input_tables import results_of


def build(settings: Settings, inputs: Inputs) -> Product:
    name, results = settings["name"], results_of(settings, inputs)
    page = render(name, sections(name, results), results, settings["command"])
    return Product({"figure.html": page.encode()})
