"""The example's notebook, in a real kernel."""

from pathlib import Path

import mscred
import nbclient
import nbformat

CHECK = """
assert set(events["cause_1"]) == {"Bearing [°C]"}, events
assert pd.Timestamp("2024-04-12") < events["start"].min() < pd.Timestamp("2024-04-19"), events
assert 2 < excess.iloc[-1] < 3.2, excess
"""


def test_the_notebook_finds_and_plots_the_slow_fault(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(mscred.__file__).parents[1]))
    for name in "TMPDIR", "IPYTHONDIR":
        monkeypatch.setenv(name, str(tmp_path))
    notebook = nbformat.read(Path(__file__).parents[2] / "examples/slow_fault.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(CHECK))
    nbclient.execute(notebook, cwd=str(tmp_path), timeout=300)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 2
