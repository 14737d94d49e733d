"""Results to hand on: the findings in sentences, an offline HTML report and a workbook."""

from .captions import CAPTIONS
from .page import report_html, screening_html, write_report
from .sentences import Findings, findings, screening_findings
from .workbook import workbook_bytes

__all__ = [
    "CAPTIONS",
    "Findings",
    "findings",
    "report_html",
    "screening_findings",
    "screening_html",
    "workbook_bytes",
    "write_report",
]
