"""`--report`: one HTML file that works offline. The page's own files are in `page/`."""

from gridoxide.cli.report.commands import PartnerCommands
from gridoxide.cli.report.document import check_report_path
from gridoxide.cli.report.run import RunReport
from gridoxide.cli.report.sweep import write_sweep_report

__all__ = ["PartnerCommands", "RunReport", "check_report_path", "write_sweep_report"]
