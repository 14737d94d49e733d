"""Errors that know which control they concern."""

from collections.abc import Iterator
from contextlib import contextmanager

from costructure.errors import InputError


class Mistake(InputError):
    """A message to show beside a control."""

    def __init__(self, control: str, message: str) -> None:
        super().__init__(message)
        self.control = control


@contextmanager
def beside(control: str) -> Iterator[None]:
    """Give a control to the library's errors."""
    try:
        yield
    except Mistake:
        raise
    except InputError as error:
        raise Mistake(control, str(error)) from error


def whole_number_in(text: str, control: str, least: int = 0, what: str = "This") -> int:
    digits = text.strip()
    if not (digits.isdecimal() and len(digits) < 10 and int(digits) >= least):
        raise Mistake(control, f"{what} must be a whole number from {least} up, not '{digits}'.")
    return int(digits)


def number_in(text: str, control: str) -> float:
    """A number as typed, with either decimal mark."""
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise Mistake(control, f"'{text.strip()}' is not a number.") from None
