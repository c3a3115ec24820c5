"""Draw one figure, or the report, as a page."""

from gvflab.figures.drawing import draw
from gvflab.figures.page import render
from gvflab.stages.contract import Inputs, Product, Settings
from gvflab.stages.outputs.input_tables import results_of


def build(settings: Settings, inputs: Inputs) -> Product:
    name = settings["name"]
    results = results_of(settings, inputs)
    page = render(name, draw(name, results), results, settings["command"])
    return Product({"figure.html": page.encode()})
