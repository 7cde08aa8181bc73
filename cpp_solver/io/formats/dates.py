"""A column of dates, as days."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.io.formats.numbers import is_blank
from cpp_solver.io.table import SECONDS_A_DAY

DAYS = ("%Y %m %d", "%Y %m", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%d %b %y")
DAYS_BY_NAME = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%b %Y", "%B %Y")
FORMATS = [day + time for day in (*DAYS, *DAYS_BY_NAME) for time in ("", " %H:%M", " %H:%M:%S")]


def as_days(cells: Sequence[str]) -> Floats | None:
    """None unless every cell is a date, and the column can be read in only one way."""
    filled = [cell for cell in dict.fromkeys(cells) if not is_blank(cell)]
    if not filled or not re.search(r"\d{4}|\d\W\w+\W\d", filled[0]):
        return None
    readings = set()
    with suppress(ValueError):
        readings.add(tuple(map(datetime.fromisoformat, filled)))
    for form in () if readings else FORMATS:
        with suppress(ValueError):
            readings.add(tuple(datetime.strptime(re.sub("[-/., ]+", " ", x), form) for x in filled))
    if len(readings) != 1:
        return None
    seconds = [time.replace(tzinfo=time.tzinfo or UTC).timestamp() for time in readings.pop()]
    second_of = dict(zip(filled, seconds, strict=True))
    return np.array([second_of.get(cell, np.nan) for cell in cells]) / SECONDS_A_DAY
