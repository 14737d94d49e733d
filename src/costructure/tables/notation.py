"""Decimal commas and thousands marks.

Most cells show their own notation: `1,5` and `1.234,5` can be read in one way only. Those
cells decide how the doubtful ones, such as `1,234`, are read.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from costructure.errors import DataError
from costructure.tables.cells import NUMBER, TEXT, plain, read_cell
from costructure.tables.options import Options

OTHER_MARK = {".": ",", ",": "."}
UNIT = (
    r"(?:[kmcdnpµμu]?(?:g|l|m|mol|s|pa|v|w|j|hz|eq|cal|bar)|pp[mbt]|°\s?\w*|%|‰|min|h|ha|t|k"
    r"|i?u|a\.?u\.?|cfu|rpm|days?|years?|units?|counts?|score|ratio|usd|eur|[€$£])[23²³]?"
)
_DIGITS = re.compile(r"[.,]?[0-9](?:[0-9.,'’]|(?<=[0-9]) (?=[0-9]{3}))*")
_DOUBTFUL = re.compile(r"[1-9][0-9]{0,2}([.,])[0-9]{3}")
_SIMPLE = re.compile(r"[0-9]*([.,]?)[0-9]*")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}([., '’])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)([.,])[0-9]*)?")
_EVIDENT = re.compile(r"-?[0-9]+\.(?:[0-9]{1,2}|[0-9]{4,})")
_BARE = re.compile(r"-?[0-9]*[.,]?[0-9]+")


class Form(NamedTuple):
    """How a cell writes its number. A mark that the cell does not show is empty."""

    decimal: str = ""
    thousands: str = ""
    doubtful: str = ""


_POINT = Form(".")


@lru_cache(maxsize=1 << 16)
def with_point(cell: str, decimal: str = ".") -> tuple[str, Form]:
    """The cell rewritten with a decimal point and no thousands mark, if it holds a number."""
    if _EVIDENT.fullmatch(cell):
        return cell, _POINT
    text = plain(cell)
    found = _DIGITS.search(text)
    if not found:
        return cell, Form()
    digits, rest = found[0], text[found.end() :]
    if (marks := _DOUBTFUL.fullmatch(digits)) and not rest.startswith(("e", "E")):
        form = Form(doubtful=marks[1])
    elif marks := _SIMPLE.fullmatch(digits):
        form = Form(marks[1])
    elif marks := _GROUPED.fullmatch(digits):
        form = Form(marks[2] or OTHER_MARK.get(marks[1], ""), marks[1])
    else:
        return cell, Form()
    grouping = OTHER_MARK[decimal] if form.doubtful else form.thousands
    text = text[: found.start()] + digits.replace(grouping, "").replace(",", ".") + rest
    is_number = _BARE.fullmatch(text) or read_cell(text)[1] != TEXT
    return (text, form) if is_number else (cell, Form())


def kind_of(cell: Any) -> int:
    """A cell's kind, whichever decimal mark it has."""
    if isinstance(cell, str) and _BARE.fullmatch(cell):
        return NUMBER
    return read_cell(with_point(cell)[0] if isinstance(cell, str) else cell)[1]


class Notation:
    """Gathers what a file's cells show, column by column."""

    def __init__(self) -> None:
        self.shown: Counter[str] = Counter()
        self.thousands = ""
        self.doubts: dict[tuple[str, str], str] = {}  # A cell, by its column and its mark.
        self._beside: dict[str, set[str]] = defaultdict(set)  # The forms that a column shows.

    def see(self, name: str, cells: Iterable[Any]) -> None:
        forms = {cell: with_point(cell)[1] for cell in cells if isinstance(cell, str)}
        shown = [form.decimal for form in forms.values() if form.decimal]
        self.shown.update(shown)
        self.thousands = max([self.thousands, *(form.thousands for form in forms.values())])
        self.doubts |= {(name, own.doubtful): cell for cell, own in forms.items() if own.doubtful}
        self._beside[name] |= {*shown, *("whole" for cell in forms if cell.strip().isdigit())}

    @property
    def likeliest(self) -> str:
        return "," if self.shown[","] > self.shown["."] else "."

    def settle(self, options: Options) -> str:
        """The decimal mark. Refuses a cell that could be read in two ways."""
        decimal = options.decimal or self.likeliest
        for (name, mark), cell in self.doubts.items():
            beside = self._beside[name]
            if self.shown:
                unclear = OTHER_MARK[decimal] in beside
            else:
                unclear = mark == "," or (options.separator == ";" and "whole" in beside)
            if unclear and not options.decimal:
                raise DataError(
                    f"'{cell.strip()}' in column '{name}' could have decimals or thousands. "
                    f"Give decimal='{mark}' for decimals, or thousands='{mark}'."
                )
            if mark != decimal:
                self.thousands = mark
        options.decimal = decimal
        if decimal == ",":
            options.notes.append("Numbers have decimal commas.")
        if self.shown[OTHER_MARK[decimal]]:
            options.notes.append("Both 1.5 and 1,5 are read as numbers, since both forms occur.")
        if self.thousands not in ("", decimal):
            options.thousands = options.thousands or self.thousands.replace("’", "'")
            options.notes.append(f"'{options.thousands}' separates thousands.")
        return decimal
