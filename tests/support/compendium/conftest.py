import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook


@pytest.fixture
def write_notebook(tmp_path):
    """Write notebooks/<name>.ipynb from a parameters cell and further code cells."""

    def write(name, parameters, *cells):
        notebook = new_notebook(
            cells=[
                new_code_cell(parameters, id="parameters", metadata={"tags": ["parameters"]}),
                *(new_code_cell(source, id=f"cell-{i}") for i, source in enumerate(cells)),
            ],
            metadata={"kernelspec": {"name": "python3", "display_name": "P", "language": "python"}},
        )
        path = tmp_path / "notebooks" / f"{name}.ipynb"
        path.parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(notebook, path)
        return path

    return write
