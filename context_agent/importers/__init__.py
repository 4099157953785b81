"""Bringing in what other tools have stored, and writing a session out again."""

from context_agent.importers.export import export_session
from context_agent.importers.run import ImportReport, import_path

__all__ = ["ImportReport", "export_session", "import_path"]
