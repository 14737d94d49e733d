"""What one cell holds: a number, nothing, a value beyond a limit, or text."""

import re
import unicodedata
from collections.abc import Collection
from datetime import datetime, time
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from costructure.arrays import Floats

NUMBER, MISSING, BELOW, ABOVE, TEXT = range(5)

_ERRORS = (
    "#n/a #div/0! #value! #ref! #name? #num! #null! #spill! #calc! #getting_data "
    "#valeur! #nom? #nombre! #nul! #nv #wert! #bezug! #zahl! #n/d #¡valor! #¡div/0!"
)
_GAPS = "na n/a n.a. n.a n/a. #na <na> nan -nan nat null missing . .. ... ? - -- --- – —"
GAPS = frozenset(["", "not available", *_GAPS.split(), *_ERRORS.split()])
# Among numbers these are gaps. Among words they are levels, as in a treatment named None.
_GAPS_AMONG_NUMBERS = {"none", "nil", "n.m.", "n/m", "not measured", "not determined"}

_DECIMAL = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[+-]?[0-9]+)?"
_NUMBER = re.compile(rf"{_DECIMAL}|[+-]?inf(?:inity)?")
_PER_CENT = re.compile(rf"({_DECIMAL}) ?%")
_LOW = r"(?:l?lo[dqr]|l\.o\.[dq]\.?|m?[dqr]l|l[dq]|(?:detection|quantification) limit)"
_HIGH = r"(?:u?lo[qdl]|u?ql)"
_LIMIT = rf"(?: ?[(\[=:]? ?({_DECIMAL}) ?[)\]]?)?"
_BELOW = re.compile(
    rf"<=? ?({_DECIMAL})(?: ?(%)| ?\({_LOW}\))?"
    rf"|(?:(?:<=?|below) ?{_LOW}|b[dq]l|bl{{1,2}}o?[qd]|l?lo[dq]){_LIMIT}"
    rf"|(?:n[./]? ?[dq]\.?|not detected|non-?detect(?:ed)?|undetect(?:ed|able))"
    rf"(?: ?\(<? ?({_DECIMAL})\))?"
)
_ABOVE = re.compile(
    rf">=? ?({_DECIMAL})(?: ?(%)| ?\({_HIGH}\))?|(?:(?:>=?|above) ?{_HIGH}|alq|aql|uloq){_LIMIT}"
)
_SIGNS = str.maketrans({"−": "-", "–": "-", "≤": "<=", "≥": ">=", "⩽": "<=", "∞": "inf", "\0": ""})
_RAISED = re.compile("[²³¹⁰-₟]")


class Cells(NamedTuple):
    numbers: Floats  # The value, or a censored cell's stated limit, or NaN.
    kinds: NDArray[np.int8]


def plain(text: str) -> str:
    """Text with ordinary signs, digits and spaces."""
    # Normalising would turn 10³ into 103.
    if not text.isascii() and not _RAISED.search(text):
        text = unicodedata.normalize("NFKC", text)
    return " ".join(text.translate(_SIGNS).split())


def as_text(cell: Any) -> str:
    """A cell as it would be typed, so that a workbook's 7.0 equals a text file's 7."""
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell.replace("\0", "").strip())
    if pd.isna(cell) is True:
        return ""
    if isinstance(cell, bool | np.bool_):
        return str(cell).upper()
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e18:
        return str(int(cell))
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return str(cell)


def read_cell(cell: Any) -> tuple[float, int]:
    """A cell's number and kind. As in a spreadsheet, 12% is 0.12."""
    if isinstance(cell, Real | Decimal | np.bool_):
        return float(cell), NUMBER if cell == cell else MISSING
    text = plain(str(cell)).casefold()
    if _NUMBER.fullmatch(text):
        return float(text), NUMBER
    if text in GAPS or text in _GAPS_AMONG_NUMBERS:
        return np.nan, MISSING
    for pattern, kind in ((_PER_CENT, NUMBER), (_BELOW, BELOW), (_ABOVE, ABOVE)):
        if found := pattern.fullmatch(text):
            number = float(next(filter(None, found.groups()), "nan"))
            return number / 100 if text.endswith("%") else number, kind
    return np.nan, TEXT


def gap_words(words: Collection[str]) -> set[str]:
    """Which of a text column's cells are gaps. Sodium is none, nor is a minus beside a plus."""
    levels = {"Na", "-", "--", "---"} if "+" in words or "++" in words else {"Na"}
    return {word for word in words if word.lower() in GAPS} - levels


def read_cells(column: pd.Series) -> Cells:
    """Read a column of any type. Numbers in text have decimal points.

    In a column with words and no number, cells such as None and ND are words too. Beside plain
    numbers above 1, a cell such as 12% is text, since it could mean 12 or 0.12.
    """
    codes, distinct = pd.factorize(column)
    numbers, kinds = read_distinct(distinct.tolist())
    return Cells(numbers[codes], kinds[codes])


def read_distinct(distinct: list[Any]) -> Cells:
    """A column's distinct cells, and last an empty one, for the code -1."""
    read = zip(*map(read_cell, distinct), (np.nan, MISSING), strict=True)
    numbers, kinds = np.array(next(read)), np.array(next(read), dtype=np.int8)
    words = [*(cell.strip() if isinstance(cell, str) else "" for cell in distinct), ""]
    if TEXT in kinds and NUMBER not in kinds:
        gaps = gap_words(words)
        kinds[[word not in gaps for word in words]] = TEXT
    per_cent = np.array([word.endswith("%") for word in words])
    if (np.abs(numbers[~per_cent]) > 1).any():
        kinds[per_cent] = TEXT
    numbers[kinds == TEXT] = np.nan
    return Cells(numbers, kinds)
