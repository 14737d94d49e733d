"""The `costructure` command.

Each command imports what it needs when it runs, so that `--help` loads no NumPy and `predict`
neither scikit-learn nor Numba. Output goes through `print`, which reads no markup in names.
"""

import io
import os
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from cyclopts import App, CycloptsError

from costructure import __version__
from costructure.errors import Cancelled, InputError

if TYPE_CHECKING:
    from costructure.study import Analysis

app = App(
    name="costructure",
    help="Fit THEME models: regression between themes of variables, through their components.",
    version=__version__,
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)


@app.command
def fit(model_file: Path, /, *, out: Path = Path("results")) -> None:
    """Fit the model that a TOML file describes, and choose its numbers of components.

    Parameters
    ----------
    model_file
        The TOML file that names the data, the themes and the equations.
    out
        The folder for the summary, the tables and the saved model.
    """
    from costructure.outputs import check_results_folder
    from costructure.study import analyse_file

    check_results_folder(out)
    _deliver(analyse_file(model_file), out)


@app.command
def predict(model: Path, data: Path, /, *, out: Path | None = None) -> None:
    """Predict every dependent column for new rows.

    Parameters
    ----------
    model
        A saved model, such as results/model.costructure.
    data
        A CSV file with the predictor columns.
    out
        The CSV file to write, in place of standard output.
    """
    from costructure.files import replace_file
    from costructure.fitted import read_model
    from costructure.tables import column_names, csv_bytes, errors_naming, read_table

    if out is not None and out.exists() and (out.samefile(model) or out.samefile(data)):
        raise InputError(f"{out} is an input of this command. Give --out another name.")
    fitted = read_model(model)
    rows = read_table(data, id=fitted.id if fitted.id in column_names(data) else None)
    with errors_naming(data):
        content = csv_bytes(fitted.predict(rows))
    if out is None:
        # By line: an unbuffered stream may take only part of one large write, without an error.
        sys.stdout.buffer.writelines(io.BytesIO(content))
    else:
        replace_file(out, content)


@app.command
def demo(
    example: Literal["simulated", "diabetes"] = "simulated", /, *, out: Path = Path("demo-results")
) -> None:
    """Analyse a bundled study from start to finish.

    Parameters
    ----------
    example
        A simulated study of 19 products, or real data on 442 diabetes patients.
    out
        The folder for the summary, the tables and the saved model.
    """
    from costructure.examples import diabetes, simulated_study
    from costructure.outputs import check_results_folder
    from costructure.study import analyse_example

    check_results_folder(out)
    _deliver(analyse_example(diabetes() if example == "diabetes" else simulated_study()), out)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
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
    except (KeyboardInterrupt, Cancelled):
        print("Stopped.", file=sys.stderr)
        return 130
    return 0


def _deliver(analysis: "Analysis", folder: Path) -> None:
    from costructure.outputs import write_results

    write_results(analysis, folder)
    print(analysis.summary())
    print(f"\nThis summary, the tables and model.costructure are in {folder}")


def _refuse(message: str) -> int:
    print(f"Error: {message}", file=sys.stderr)
    return 2


def _show_warning(message: Warning | str, *_origin: object, **_options: object) -> None:
    print(f"Warning: {message}", file=sys.stderr)
