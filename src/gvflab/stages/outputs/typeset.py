"""The table of scores, for a spreadsheet or a paper."""

import polars as pl

from gvflab.analysis.typesetting import FORMATS
from gvflab.specs.outputs import TypesetSpec
from gvflab.stages.contract import Inputs, Product


def build(spec: TypesetSpec, inputs: Inputs) -> Product:
    table = pl.read_parquet(inputs["table"][0].data("table.parquet"))
    return Product({f"table.{spec.format}": FORMATS[spec.format](table).encode()})
