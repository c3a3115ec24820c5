"""A page's chart, for print."""

from gvflab.figures.printing import export
from gvflab.stages.contract import Inputs, Product, Settings


def build(settings: Settings, inputs: Inputs) -> Product:
    kind, page = settings["format"], inputs["page"][0].data("figure.html")
    return Product({f"figure.{kind}": export(page.decode(), kind)})
