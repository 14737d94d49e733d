"""What the user says about a file, and what the reader decides about it."""

import codecs
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral
from typing import Any

from costructure.errors import DataError

_SEPARATORS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}


@dataclass
class Options:
    """The arguments of `read_table`. The reader fills in those that were left open."""

    id: str | None = None
    sheet: str | int | None = None
    separator: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    encoding: str | None = None
    header: int | None = None
    skip: Any = ()
    missing: Any = ()
    text: Any = ()
    transpose: bool = False
    rows: Mapping[str, Any] | None = None
    theme_row: int | str | None = None
    notes: list[str] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        self.skip, self.missing, self.text = map(as_list, (self.skip, self.missing, self.text))
        for number in self.skip if self.header is None else [*self.skip, self.header]:
            if not isinstance(number, Integral) or number < 1:
                raise DataError(f"header and skip take row numbers from 1 up, not {number!r}.")
        if self.header in self.skip:
            raise DataError(f"row {self.header} is the header. Take it out of skip.")
        if self.rows is not None and not isinstance(self.rows, Mapping):
            raise DataError("rows must map each column to the values to keep.")
        if self.separator is not None:
            mark = self.separator = _SEPARATORS.get(self.separator, str(self.separator))
            if len(mark) != 1 or not mark.isascii() or mark in '"\r\n':
                raise DataError(f"separator must be one character, such as ';', not {mark!r}.")
        if self.decimal not in (None, ".", ","):
            raise DataError(f"decimal must be '.' or ',', not {self.decimal!r}.")
        if self.thousands not in (None, ".", ",", " ", "'"):
            raise DataError("thousands must be a point, a comma, a space or an apostrophe.")
        if self.thousands is not None and self.thousands == self.decimal:
            raise DataError("decimal and thousands must differ.")
        self.decimal = self.decimal or {",": ".", ".": ","}.get(self.thousands or "")
        try:
            "".encode(codecs.lookup(str(self.encoding or "utf-8")).name)
        except LookupError as error:
            raise DataError(f"'{self.encoding}' is no encoding. Try 'cp1252'.") from error
        self._left_out: dict[str, list[int]] = {}

    def leave_out(self, rows: Iterable[int], reason: str, *, skip: bool = True) -> None:
        """One note lists all the rows that were left out for a reason."""
        if not (numbers := {int(row) for row in rows}):
            return
        if skip:
            self.skip = sorted({*self.skip, *numbers})
        self._left_out[reason] = sorted(numbers.union(self._left_out.get(reason, ())))
        self.notes[:] = [note for note in self.notes if not note.endswith(f": {reason}.")]
        self.notes.append(f"Left out {row_list(self._left_out[reason])}: {reason}.")

    def keywords(self) -> dict[str, Any]:
        values = {item.name: getattr(self, item.name) for item in fields(self) if item.init}
        return {name: value for name, value in values.items() if value or value == ""}


def as_list(values: Any) -> list[Any]:
    if values is None:
        return []
    return [values] if isinstance(values, str) or not isinstance(values, Iterable) else [*values]


def row_list(numbers: list[int]) -> str:
    if len(numbers) == 1:
        return f"row {numbers[0]}"
    if numbers[-1] - numbers[0] == len(numbers) - 1:
        return f"rows {numbers[0]} to {numbers[-1]}"
    more = f" and {len(numbers) - 6} more" if len(numbers) > 6 else ""
    return f"rows {', '.join(map(str, numbers[:6]))}{more}"
