"""Write a model file back as TOML, with comments that explain it."""

import json
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from costructure.model_file import ModelFile

_WIDTH = 100

# Each key's meaning, and a value to show in a comment while the key is not set.
_TOP: dict[str, tuple[str, Any]] = {
    "data": ("The table, relative to this file.", None),
    "sheet": ("Its sheet.", None),
    "id": ("The column of row labels.", "sample"),
    "rows": ("Only the rows with these values take part.", {"type": "sample"}),
    "groups": ("Rows with equal values here, such as replicates, are held out together.", "batch"),
    "weights": ("A column of row weights.", None),
    "unmatched": ('For an id that some table lacks: "refuse", "keep" or "drop".', None),
}
_READ = "How to read the files. What is left out is detected, and reported in the summary."
_THEMES = 'Each theme\'s columns, as names or patterns such as "NIR_*", or its own file or sheet.'
_EQUATIONS = "Each dependent theme = the themes that explain it. Other themes take no part."
_PRODUCTS = 'Optional themes of product terms, such as synergy = [["a", "b"]] or "screen".'
_INTERACTIONS = "Optional: what `costructure interactions` searches, and at what level."
_LIMITS = 'Optional: a response\'s reproducibility limit, such as tar = 0.4 or tar = "10%".'
_SETTINGS = "Cross-validation chooses whichever of n_components, strength and shrinkage is not set."
_EXAMPLES = {
    "read": {"decimal": ",", "missing": [-999]},
    "settings": {"n_components": 2, "max_components": 4, "preprocess": {"transform": "auto"}},
}


def model_text(
    described: ModelFile,
    remarks: Sequence[str] = (),
    suggested: Mapping[str, Sequence[str]] | None = None,
) -> str:
    """TOML that reads back as `described`.

    `remarks` open the file as comments. `suggested` equations are written as comments too.
    """
    given = described.model_dump(exclude_defaults=True)
    parts = [[line for remark in remarks for line in _comment(remark)]]
    for key, (meaning, example) in _TOP.items():
        if key in given:
            parts.append([*_comment(meaning), _entry(key, given[key])])
        elif example is not None:
            parts.append([*_comment(meaning), *_switched_off({key: example})])
    examples: dict[str, Any] = _EXAMPLES | {"equations": suggested or {}}
    for heading, meaning in (
        ("read", _READ),
        ("themes", _THEMES),
        ("equations", _EQUATIONS),
        ("products", _PRODUCTS),
        ("limits", _LIMITS),
        ("interactions", _INTERACTIONS),
        ("settings", _SETTINGS),
    ):
        entries = given.get(heading, {})
        unset = {k: v for k, v in examples.get(heading, {}).items() if k not in entries}
        lines = [_entry(key, value) for key, value in entries.items()]
        parts.append([f"[{heading}]", *_comment(meaning), *lines, *_switched_off(unset)])
    return "\n\n".join("\n".join(lines) for lines in parts if lines) + "\n"


def _comment(text: str) -> list[str]:
    printable = "".join(character if character.isprintable() else " " for character in text)
    lines = textwrap.wrap(printable, _WIDTH - 2, break_long_words=False, break_on_hyphens=False)
    return [f"# {line}" for line in lines]


def _switched_off(entries: Mapping[str, Any]) -> list[str]:
    """One line each, so that removing one # switches an entry on."""
    return [f"# {_key(key)} = {_value(value)}" for key, value in entries.items()]


def _entry(key: str, value: Any) -> str:
    line = f"{_key(key)} = {_value(value)}"
    if len(line) <= _WIDTH or not isinstance(value, list):
        return line
    return "\n".join([f"{_key(key)} = [", *_packed(map(_value, value)), "]"])


def _packed(items: Iterable[str]) -> list[str]:
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1]) + len(item) + 2 <= _WIDTH:
            lines[-1] += f" {item},"
        else:
            lines.append(f"    {item},")
    return lines


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _value(key)


def _value(value: Any) -> str:
    if isinstance(value, Mapping):
        pairs = ", ".join(f"{_key(key)} = {_value(own)}" for key, own in value.items())
        return f"{{ {pairs} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, float):
        return repr(value)
    # JSON spells text, whole numbers and booleans as TOML does, but leaves DEL unescaped.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
