"""The HTML pages. Each holds its own style and figures, and needs no network and no script."""

import base64
import json
import struct
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from elmbench.report.answer import answer, rulings
from elmbench.report.canvas import DPI, Picture
from elmbench.report.contents import Section
from elmbench.report.paper_tables import agreement
from elmbench.report.score_tables import data_table
from elmbench.report.table import Table
from elmbench.report.view import View
from elmbench.report.wording import counted, listed

PIXELS_PER_INCH = 125  # of a figure on the page, so that its text matches the tables'


def _image(picture: Picture) -> dict[str, Any]:
    png = picture.files["png"]
    width, height = (size * PIXELS_PER_INCH // DPI for size in struct.unpack(">II", png[16:24]))
    return {
        "src": f"data:image/png;base64,{base64.b64encode(png).decode()}",
        "width": width,
        "height": height,
    }


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("elmbench.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["image"] = _image
    environment.tests["table"] = lambda item: isinstance(item, Table)
    return environment


def _overview(view: View) -> dict[str, Any]:
    """What both a run's own page and the index say about it."""
    titles = [info.title for info in view.datasets.values()]
    data = listed(titles) if 0 < len(titles) < 3 else counted(len(titles), "dataset")
    scope = f"{counted(len(view.models), 'model')} on {data}"
    return {
        "title": view.config["title"],
        "scope": scope if view.config["timing"] else f"{scope}, {view.protocol()}",
        "answer": answer(view),
        "rulings": rulings(view),
        "agreement": agreement(view),
        "unavailable": {info.title: info.unavailable for info in view.cases.values() if info.unavailable},
        "failures": view.results.failures,
    }


def report_page(view: View, sections: list[Section]) -> str:
    provenance = dict(view.results.provenance)
    return (
        _environment()
        .get_template("report.html")
        .render(
            run=_overview(view),
            sections=sections,
            command=provenance.pop("command", ""),
            provenance=provenance,
            data=data_table(view),
            read={info.title: info.notes for info in view.cases.values() if info.notes},
            config=json.dumps(view.config, indent=2, ensure_ascii=False),
        )
    )


def index_page(views: dict[str, View]) -> str:
    runs = {folder: _overview(view) for folder, view in views.items()}
    names = {view.config["name"] for view in views.values()}
    return _environment().get_template("index.html").render(runs=runs, has_fair="fair" in names)
