"""The `gridoxide` command. Other packages add theirs through the `gridoxide.commands` group."""

from gridoxide.cli.app import main
from gridoxide.cli.console import reporting, verdict_lines
from gridoxide.cli.estimate import estimator_lines
from gridoxide.cli.studies import Assignments, ReportFile, StudyFile, draft_study, open_study

__all__ = [
    "Assignments",
    "ReportFile",
    "StudyFile",
    "draft_study",
    "estimator_lines",
    "main",
    "open_study",
    "reporting",
    "verdict_lines",
]
