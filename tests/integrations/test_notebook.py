from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).parents[2] / "examples" / "notebook.ipynb"


def test_the_example_runs_and_shows_tables_with_stored_text_escaped(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    NotebookClient(notebook, timeout=120).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert not [output for output in outputs if output.get("name") == "stderr"]
    why, search, edited = (o.data["text/html"] for o in outputs if "text/html" in o.get("data", {}))
    assert all(table.startswith("<table") for table in (why, search, edited))
    assert all(text in why for text in ("Excerpts", "sessions/monday/chat.md", "seasick"))
    assert all("&lt;b&gt;12" in table and "<b>" not in table for table in (why, search))
    assert "with a window" in edited
