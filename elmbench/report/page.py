"""The HTML pages. Each holds its own style and figures, and needs no network and no script."""

import base64
import struct
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from elmbench.report.figures.canvas import DPI, SCREEN_DPI, Picture
from elmbench.report.parts import Code
from elmbench.report.tables.table import Table


def _image(picture: Picture) -> dict[str, Any]:
    """The attributes of an `img` element that holds the figure."""
    png = picture.files["png"]
    width, height = (size * SCREEN_DPI // DPI for size in struct.unpack(">II", png[16:24]))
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
    environment.tests["code"] = lambda item: isinstance(item, Code)
    return environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)
