"""A report as one HTML file that asks the network for nothing."""

import base64
import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined, Template

from costructure import __version__
from costructure.base import BaseTHEME
from costructure.files import replace_file
from costructure.plots import offline
from costructure.selection import THEMECV
from costructure.study import Analysis, Screening, analyse_model
from costructure.text import counted

from .blocks import Section
from .model_sections import model_sections
from .record import data_section, screening_record, settings_section
from .screen_sections import screen_sections
from .sentences import Findings, findings_of, joined, screening_findings
from .subject import Subject


def report_html(analysis: Analysis) -> str:
    """The findings, figures, notices and settings of an analysis."""
    return _model_page(Subject(analysis.model, analysis))


def write_report(model: BaseTHEME, path: str | os.PathLike[str]) -> None:
    """Report on a fitted model. A THEMECV that still has its rows is first judged and tested."""
    model.n_components_  # noqa: B018  (raises if it is not fitted)
    analysis = analyse_model(model) if isinstance(model, THEMECV) else None
    replace_file(Path(path), _model_page(Subject(model, analysis)).encode())


def screening_html(screening: Screening) -> str:
    """What a screen found, what came closest, and what it could have found."""
    study = screening.study
    return _page(
        "Interaction screen",
        study.description,
        [counted(len(study.data), "row"), counted(len(screening.screens), "equation")],
        screening_findings(screening),
        study.themes,
        [*screen_sections(screening), *screening_record(screening)],
    )


def _model_page(subject: Subject) -> str:
    structure = subject.fitted.structure
    sizes = {
        "row": len(subject.fitted.index),
        "column": sum(map(len, structure.themes.values())),
        "theme": len(structure.themes),
        "equation": len(structure.equations),
    }
    return _page(
        f"THEME model of {joined(list(structure.equations))}",
        subject.analysis.study.description if subject.analysis else "",
        [counted(count, noun) for noun, count in sizes.items()],
        findings_of(subject),
        structure.themes,
        [*model_sections(subject), data_section(subject), settings_section(subject)],
    )


def _page(
    title: str,
    lead: str,
    facts: list[str],
    findings: list[Findings],
    themes: Mapping[str, Iterable[Any]],
    sections: list[Section],
) -> str:
    names = {*themes, *(str(name) for own in themes.values() for name in own)}
    scripts = [offline.script(), _asset("report.js")]
    page = _template().render(
        title=title,
        lead=lead,
        facts=[*facts, f"costructure {__version__}", date.today().isoformat()],
        findings=findings,
        sections=sections,
        pieces=lambda sentence: _pieces(sentence, names),
        style=_asset("report.css"),
        scripts=scripts,
        policy=_policy(scripts),
    )
    # A name from a file system may hold bytes that are no characters.
    return page.encode(errors="replace").decode()


def _pieces(sentence: str, names: set[str]) -> Iterator[tuple[str, bool]]:
    """Stretches of a sentence, and whether each is a name. Those read better bold than quoted."""
    for place, piece in enumerate(re.split(r"(?<!\w)('[^']+')(?!\w)", sentence)):
        is_name = place % 2 == 1 and piece[1:-1] in names
        yield piece[1:-1] if is_name else piece, is_name


def _policy(scripts: list[str]) -> str:
    """Nothing may be fetched, and only these scripts run. Vega compiles its expressions."""
    digests = (base64.b64encode(hashlib.sha256(own.encode()).digest()).decode() for own in scripts)
    allowed = " ".join(f"'sha256-{digest}'" for digest in digests)
    return (
        f"default-src 'none'; script-src 'unsafe-eval' {allowed}; style-src 'unsafe-inline'; "
        "img-src data: blob:; base-uri 'none'; form-action 'none'"
    )


@cache
def _template() -> Template:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(_asset("report.html"))


def _asset(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text(encoding="utf-8")
