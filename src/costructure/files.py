"""Write files so that a failure loses nothing, and a user's own files are never replaced."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from costructure.errors import InputError, listing

# Lists the checksum of each file as it was written. A file that differs is the user's work.
_RECORD = ".costructure-files"


def replace_file(path: Path, content: bytes | Iterable[bytes]) -> None:
    """Write a file in one step, so that it is whole or as it was."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not an ordinary file. Give the name of a file to write.")
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.parent, prefix=".writing-") as scratch:
        draft = Path(scratch, target.name)
        with draft.open("wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)


def check_folder(folder: Path, names: Sequence[str]) -> None:
    """Refuse a folder that cannot be written, or where any of `names` is the user's own file."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"{nearest} is not a folder. Choose another folder for the results.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest} cannot be written to. Choose another folder for the results.")
    recorded = _recorded(folder)
    foreign = [
        path.name
        for path in _present(folder, names)
        if path.is_symlink() or not path.is_file() or _record_line(path) not in recorded
    ]
    if foreign:
        raise InputError(
            f"The results would replace {listing(foreign)} in {folder}, which costructure did not "
            "write or which changed since. Move or rename what you want to keep, or choose "
            "another folder."
        )


def last_written(folder: Path) -> list[str]:
    """The names of the files that `replacing_files` last put into a folder."""
    return [line.partition(b"  ")[2].decode(errors="replace") for line in _recorded(folder)]


@contextmanager
def replacing_files(folder: Path, names: Sequence[str]) -> Iterator[Path]:
    """Yield an empty folder to write some of `names` in, then move them all into `folder`.

    Files of those names from an earlier run go; other files stay. After an error or Ctrl-C,
    the folder is as it was.
    """
    check_folder(folder, names)
    is_new = not folder.exists()
    folder.parent.mkdir(parents=True, exist_ok=True)
    # A rename is a single step only within one file system, hence a scratch folder close by.
    with TemporaryDirectory(dir=folder.parent if is_new else folder, prefix=".writing-") as scratch:
        draft = Path(scratch, "new")
        draft.mkdir()
        yield draft
        (draft / _RECORD).write_bytes(b"\n".join(map(_record_line, _present(draft, names))))
        if is_new:
            draft.rename(folder)
        else:
            # File by file, because the folder may hold the user's files or be the working one.
            owned = [*names, _RECORD]
            moves = [(path, Path(scratch, path.name)) for path in _present(folder, owned)]
            moves += [(path, folder / path.name) for path in _present(draft, owned)]
            _move_all_or_none(moves)


def _move_all_or_none(moves: list[tuple[Path, Path]]) -> None:
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            source.rename(target)
    except BaseException:
        for source, target in reversed(begun):
            if not source.exists():
                target.rename(source)
        raise


def _present(folder: Path, names: Sequence[str]) -> list[Path]:
    return [folder / name for name in names if os.path.lexists(folder / name)]


def _recorded(folder: Path) -> list[bytes]:
    record = folder / _RECORD
    return record.read_bytes().splitlines() if record.exists() else []


def _record_line(path: Path) -> bytes:
    with path.open("rb") as file:
        return f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {path.name}".encode()
