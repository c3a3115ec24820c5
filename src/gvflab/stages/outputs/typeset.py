"""The table of scores, for a spreadsheet or a paper."""

import polars as pl

from gvflab.analysis.typesetting import FORMATS
from gvflab.stages.contract import Inputs, Product, Settings


def build(settings: Settings, inputs: Inputs) -> Product:
    kind, table = settings["format"], pl.read_parquet(inputs["table"][0].data("table.parquet"))
    return Product({f"table.{kind}": FORMATS[kind](table).encode()})
