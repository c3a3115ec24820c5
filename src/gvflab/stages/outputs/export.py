"""A page's chart, for print."""

from gvflab.figures.printing import export
from gvflab.specs.outputs import ExportSpec
from gvflab.stages.contract import Inputs, Product


def build(spec: ExportSpec, inputs: Inputs) -> Product:
    page = inputs["page"][0].data("figure.html").decode()
    return Product({f"figure.{spec.format}": export(page, spec.format)})
