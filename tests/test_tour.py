"""examples/tour.ipynb, in a real kernel."""

import nbformat
from conftest import ROOT
from nbclient import NotebookClient

import tcncf


def test_the_tour_is_stored_without_output_and_runs_to_its_end(tmp_path):
    notebook = nbformat.read(ROOT / "examples" / "tour.ipynb", as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in code)

    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": tmp_path}}).execute()

    outputs = [output for cell in code for output in cell.outputs]
    assert sum("application/vnd.plotly.v1+json" in output.get("data", {}) for output in outputs) == 2
    assert not [output.text for output in outputs if "Warning" in output.get("text", "")]
    assert "REGENCY" in code[-1].outputs[-1].data["text/plain"]
    studies = {plan.question["split"]: tcncf.results_of(study) for study, plan in tcncf.all_studies()}
    assert set(studies) == {"last", "future"}
    assert all((found.runs["arm"] == "hinge loss").sum() == 3 for found in studies.values())
