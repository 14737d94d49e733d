"""Find a column or a sheet by a name that was typed a little differently."""

from collections.abc import Collection, Iterable

from costructure.errors import DataError, listing, suggestion
from costructure.tables.cells import as_text, plain


def folded(name: object) -> str:
    return plain(as_text(name)).casefold().replace("’", "'")


def match_name(name: object, known: Collection[str]) -> str | None:
    """The name itself, or else the only known one that differs by stray spaces or case."""
    if isinstance(name, str) and name in known:
        return name
    for form in (as_text, folded):
        wanted = form(name)
        fits = [other for other in known if form(other) == wanted]
        if len(fits) == 1:
            return fits[0]
    return None


def find_name(name: object, known: Iterable[str], noun: str, purpose: str = "") -> str:
    names = list(known)
    found = match_name(name, names)
    if found is None:
        advice = suggestion(name, names) or f" Its {noun}s are {listing(names)}."
        raise DataError(f"there is no {noun} '{name}'{purpose}.{advice}")
    return found


def letters(position: int) -> str:
    """A column's heading in a spreadsheet: A for 0, AA for 26."""
    before, last = divmod(position, 26)
    return (letters(before - 1) if before else "") + chr(ord("A") + last)
