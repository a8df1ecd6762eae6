"""HTML reports: one file that works offline. They compose plots and tables, and compute nothing."""

from balance.reporting.writing import report, report_path

__all__ = ["report", "report_path"]
