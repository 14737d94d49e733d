"""The `costructure` command.

Each command imports what it needs when it runs, so that `--help` loads no NumPy and `predict`
neither scikit-learn nor Numba. Output goes through `print`, which reads no markup in names.
"""

import io
import os
import sys
import warnings
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import App, CycloptsError, Parameter

from costructure import __version__
from costructure.errors import Cancelled, InputError, needs_extra

if TYPE_CHECKING:
    from costructure.model_file import Source
    from costructure.study import Analysis

app = App(
    name="costructure",
    help="Fit THEME models: regression between themes of variables, through their components.",
    version=__version__,
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)


@Parameter(name="*", group="Reading", negative=())
@dataclass(frozen=True)
class Reading:
    """How to read data files. What is left out is detected.

    Parameters
    ----------
    id
        The column of row labels.
    sheet
        A sheet to read. Repeat it to join several.
    rows
        COLUMN=VALUE keeps only such rows. May be repeated.
    separator
        The character between cells, or "tab".
    decimal
        The decimal mark.
    thousands
        The mark between thousands.
    encoding
        The encoding of a text file, such as cp1252.
    header
        The number of the row of column names, from 1.
    skip
        The number of a row to leave out. May be repeated.
    missing
        A further mark of a missing cell. May be repeated.
    text
        A column to keep as typed. May be repeated.
    transpose
        The variables are in rows.
    theme_row
        The number or label of the row that names each column's theme.
    """

    id: str | None = None
    sheet: list[str] | None = None
    rows: list[str] | None = None
    separator: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    encoding: str | None = None
    header: int | None = None
    skip: list[int] | None = None
    missing: Annotated[list[str] | None, Parameter(allow_leading_hyphen=True)] = None
    text: list[str] | None = None
    transpose: bool | None = None
    theme_row: int | str | None = None

    def sources(self, files: Sequence[Path]) -> list["Source"]:
        from costructure.model_file import ReadOptions, Source

        options = asdict(self)
        id, sheets, conditions = (options.pop(key) for key in ("id", "sheet", "rows"))
        rows: dict = {}
        for condition in conditions or ():
            column, equals, value = condition.partition("=")
            if not equals:
                raise InputError(f"--rows takes COLUMN=VALUE, such as type=sample, not '{column}'.")
            rows.setdefault(column.strip(), []).append(value.strip())
        return [
            Source(
                data=str(file), sheet=sheet, id=id, rows=rows or None, read=ReadOptions(**options)
            )
            for file in files
            for sheet in sheets or [None]
        ]


_DETECTED = Reading()


@app.command
def init(
    data: list[Path], /, *, out: Path = Path("model.toml"), reading: Reading = _DETECTED
) -> None:
    """Draft a commented model file from data files.

    Parameters
    ----------
    data
        One table, or a file for each theme.
    out
        The model file to write. It must not exist yet.
    """
    from costructure.drafting import draft_model

    if os.path.lexists(out):
        raise InputError(f"{out} already exists, and is kept. Give --out another name.")
    draft = draft_model(reading.sources(data), out.parent)
    out.parent.mkdir(parents=True, exist_ok=True)
    with out.open("x", encoding="utf-8") as file:
        file.write(draft.text())
    print(
        *draft.remarks, f"Wrote {out}. Check its themes, set its equations, then run fit.", sep="\n"
    )


@app.command
def fit(
    model_file: Path,
    /,
    *,
    out: Path = Path("results"),
    n_jobs: int | None = None,
    scheduler: str | None = None,
) -> None:
    """Tune, fit, validate and test the model that a TOML file describes.

    Parameters
    ----------
    model_file
        The TOML file that names the data, the themes and the equations.
    out
        The folder for report.html, results.xlsx, model.costructure and summary.txt.
    n_jobs
        The number of workers. By default, one for each core.
    scheduler
        The address of a Dask scheduler, whose workers then do the resampling.
    """
    from costructure.outputs import check_results_folder
    from costructure.resampling.clusters import on_scheduler
    from costructure.study import analyse_file

    check_results_folder(out)
    with on_scheduler(scheduler):
        analysis = analyse_file(model_file, n_jobs)
    _deliver(analysis, out)


@app.command
def interactions(model_file: Path, /, *, out: Path = Path("interaction-results")) -> None:
    """Screen each equation of a model file for pairs of predictors that interact.

    Parameters
    ----------
    model_file
        The TOML file that names the data, the themes and the equations.
    out
        The folder for report.html, results.xlsx and summary.txt. It may not be a fit's.
    """
    from costructure.outputs import check_screening_folder, guide_to, write_screening
    from costructure.study import screen_file

    check_screening_folder(out)
    screening = screen_file(model_file)
    write_screening(screening, out)
    print(screening.summary(), guide_to(out), sep="\n\n")


@app.command
def predict(
    model: Path,
    data: list[Path],
    /,
    *,
    out: Path | None = None,
    level: float = 0.9,
    unmatched: Literal["refuse", "keep", "drop"] = "refuse",
    reading: Reading = _DETECTED,
) -> None:
    """Predict every dependent column for new rows, with intervals and flags.

    Parameters
    ----------
    model
        A saved model, such as results/model.costructure.
    data
        A table with the predictor columns, or several to join on the id.
    out
        The CSV file to write, in place of standard output.
    level
        The share of new values that the intervals should hold.
    unmatched
        What to do with an id that only some tables have. A kept row lacks those themes.
    """
    from costructure.files import replace_file
    from costructure.fitted import read_model
    from costructure.new_rows import expected_by, read_new_rows
    from costructure.predictions import prediction_csv
    from costructure.sources import errors_naming_tables

    if out is not None and out.exists() and any(map(out.samefile, [model, *data])):
        raise InputError(f"{out} is an input of this command. Give --out another name.")
    fitted = read_model(model)
    rows, notes = read_new_rows(reading.sources(data), Path(), expected_by(fitted), unmatched)
    for note in notes:
        print(f"Note: {note}", file=sys.stderr)
    chunks = prediction_csv(fitted, rows, level)
    with errors_naming_tables([rows]):
        if out is not None:
            replace_file(out, chunks)
            return
        for chunk in chunks:
            # By line: an unbuffered stream may take only part of a large write, without an error.
            sys.stdout.buffer.writelines(io.BytesIO(chunk))


@app.command
def demo(
    example: Literal["simulated", "diabetes"] = "simulated",
    /,
    *,
    out: Path = Path("demo-results"),
    n_jobs: int | None = None,
) -> None:
    """Analyse a bundled study from start to finish.

    Parameters
    ----------
    example
        A simulated study of 19 products, or real data on 442 diabetes patients.
    out
        The folder for report.html, results.xlsx, model.costructure and summary.txt.
    n_jobs
        The number of workers. By default, one for each core.
    """
    from costructure.examples import diabetes, simulated_study
    from costructure.outputs import check_results_folder
    from costructure.study import analyse_example

    check_results_folder(out)
    _deliver(
        analyse_example(diabetes() if example == "diabetes" else simulated_study(), n_jobs), out
    )


@app.command(name="app")
def open_app(*, port: int | None = None, browser: bool = True) -> None:
    """Do the whole analysis in a browser, step by step. The data stay on this computer.

    Parameters
    ----------
    port
        The port on 127.0.0.1. By default 8765, or a free one if that is taken.
    browser
        Whether to open the page in the default browser.
    """
    from importlib.util import find_spec

    if find_spec("shiny") is None:
        raise InputError(needs_extra("The app", "Shiny", "app"))
    from costructure.app.server import serve

    serve(port, browser)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    # Arrow's own allocator reserves a gigabyte at once, which a limit on memory counts as used.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal that lacks a character, such as the ² of R², still gets the rest.
        sys.stdout.reconfigure(errors="replace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            app(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except CycloptsError as error:
        return _refuse(f"{error} See costructure --help.")
    except InputError as error:
        return _refuse(str(error))
    except BrokenPipeError:
        # The reader has left, as `head` does. Python's last flush must not fail on that again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        return _refuse(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except MemoryError:
        return _refuse("There is not enough memory. Use fewer rows, columns or workers.")
    except (KeyboardInterrupt, Cancelled):
        print("Stopped.", file=sys.stderr)
        return 130
    return 0


def _deliver(analysis: "Analysis", folder: Path) -> None:
    from costructure.outputs import guide_to, write_results

    write_results(analysis, folder)
    print(analysis.summary(), guide_to(folder), sep="\n\n")


def _refuse(message: str) -> int:
    print(f"Error: {message}", file=sys.stderr)
    return 2


def _show_warning(message: Warning | str, *_origin: object, **_options: object) -> None:
    print(f"Warning: {message}", file=sys.stderr)
