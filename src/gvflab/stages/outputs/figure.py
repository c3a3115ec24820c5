"""Draw one figure, or the report, as a page."""

from gvflab.figures.drawing import draw
from gvflab.figures.page import render
from gvflab.specs.outputs import FigureSpec
from gvflab.stages.contract import Inputs, Product
from gvflab.stages.outputs.input_tables import results_of


def build(spec: FigureSpec, inputs: Inputs) -> Product:
    results = results_of(spec.config, inputs)
    page = render(spec.name, draw(spec.name, results), results, spec.command)
    return Product({"figure.html": page.encode()})
