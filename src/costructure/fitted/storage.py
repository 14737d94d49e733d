"""The saved model: a zip of `model.json` and `.npy` arrays, with no pickle.

The JSON mirrors the fields of the classes in RECORDS, so changing one of those changes the format:
raise FORMAT_VERSION, migrate the older form in `read_model`, and keep a file of each as a test.
"""

import json
import os
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import fields
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
import pandas as pd

from .. import __version__
from ..errors import SavedModelError
from ..files import replace_file
from ..preprocessing.arguments import Target
from ..preprocessing.cleaning import Cleaner
from ..preprocessing.preparation import Factors, Preparation
from ..preprocessing.recipe import Recipe
from ..preprocessing.schema import Schema
from ..product_themes import Products
from ..structure import Structure
from .intervals import Intervals
from .model import FittedModel, Origin
from .predictor import Predictor
from .solution import Components, Solution
from .training_rows import Pending, TrainingRows
from .tuning import PathTables, Tuning, Verdict

FORMAT_VERSION = 1
RECORDS = {
    kind.__name__: kind
    for kind in (
        *(FittedModel, Origin, Target, Solution, Components, Predictor),
        *(Preparation, Cleaner, Factors, Schema, Recipe, Structure),
        *(Tuning, PathTables, Verdict, Intervals, TrainingRows, Products),
    )
}
_DAMAGE = (
    *(BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, MemoryError),
    *(LookupError, ValueError, TypeError, AttributeError, OSError),
)


def write_model(model: FittedModel, path: str | os.PathLike[str]) -> None:
    arrays: list[np.ndarray] = []
    header = {
        "format_version": FORMAT_VERSION,
        "written_by": f"costructure {__version__}",
        "model": _Writer(arrays).plain(model),
    }
    content = BytesIO()
    with ZipFile(content, "w") as archive:
        archive.writestr("model.json", json.dumps(header))
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    replace_file(Path(path), content.getvalue())


def read_model(path: str | os.PathLike[str]) -> FittedModel:
    with Path(path).open("rb") as file:
        try:
            with ZipFile(file) as archive:
                # Members are stored as they are, so none can honestly dwarf the file.
                if sum(m.file_size for m in archive.infolist()) > 100 * Path(path).stat().st_size:
                    raise ValueError("it unpacks to too much")
                header = json.loads(archive.read("model.json"))
                if header["format_version"] > FORMAT_VERSION:
                    raise SavedModelError(
                        f"'{path}' has format version {header['format_version']}, which is newer "
                        f"than this costructure reads ({FORMAT_VERSION}). Upgrade costructure."
                    )
                model: FittedModel = _Reader(archive).restore(header["model"])
                model.coef, model.scores, model.r2  # noqa: B018  (fails if the parts do not fit)
                return model
        except SavedModelError:
            raise
        except _DAMAGE as error:
            raise SavedModelError(
                f"'{path}' is damaged, or is not a saved costructure model. Save the model again."
            ) from error


class _Writer:
    """Turns values into JSON, setting arrays aside. What JSON lacks becomes {kind: content}."""

    def __init__(self, arrays: list[np.ndarray]) -> None:
        self.arrays = arrays
        self.structure: Structure | None = None

    def plain(self, value: Any) -> Any:
        if isinstance(value, Pending):
            value = value.result
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, np.ndarray) and value.dtype.kind in "biufmM":
            self.arrays.append(value)
            return {"array": len(self.arrays) - 1}
        if isinstance(value, pd.Index):
            labels = value.tolist() if isinstance(value, pd.MultiIndex) else value.to_numpy()
            return {"index": [self.plain(labels), self.plain(list(value.names))]}
        if isinstance(value, pd.Timestamp):
            return {"time": value.isoformat()}
        if isinstance(value, pd.Period):
            return {"period": [value.ordinal, value.freqstr]}
        if isinstance(value, pd.DataFrame):
            columns = {name: column.to_numpy() for name, column in value.items()}
            return {"table": [self.plain(columns), self.plain(value.index)]}
        if isinstance(value, Structure):
            if value == self.structure:  # Each fold's model has it, and it names every column.
                return {"same": "Structure"}
            self.structure = value
        if type(value) in RECORDS.values():
            content = {item.name: self.plain(getattr(value, item.name)) for item in fields(value)}
            return {type(value).__name__: content}
        if isinstance(value, Mapping):
            return {"dict": [[self.plain(key), self.plain(item)] for key, item in value.items()]}
        if isinstance(value, tuple):
            return {"tuple": [self.plain(item) for item in value]}
        if isinstance(value, Iterable):
            return [self.plain(item) for item in value]
        return str(value)  # A splitter, say: it is kept for the record only.


class _Reader:
    def __init__(self, archive: ZipFile) -> None:
        self.archive = archive
        self.latest: dict[str, Any] = {}

    def restore(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.restore(item) for item in value]
        if not isinstance(value, dict):
            return value
        [(kind, content)] = value.items()
        if kind == "array":
            with self.archive.open(f"{content}.npy") as member:
                array = np.lib.format.read_array(member, allow_pickle=False)
                member.read()  # The checksum is tested at the end.
                return array
        if kind in RECORDS:
            parts = {name: self.restore(item) for name, item in content.items()}
            self.latest[kind] = RECORDS[kind](**parts)
            return self.latest[kind]
        makers: dict[str, Any] = {
            "dict": dict,
            "tuple": tuple,
            "time": pd.Timestamp,
            "period": lambda parts: pd.Period(ordinal=parts[0], freq=parts[1]),
            "same": self.latest.__getitem__,
            "index": lambda parts: pd.Index(parts[0]).set_names(parts[1]),
            "table": lambda parts: pd.DataFrame(*parts),
        }
        return makers[kind](self.restore(content))
