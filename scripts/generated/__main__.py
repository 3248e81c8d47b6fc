from pathlib import Path

from scripts.generated.notebook import notebook
from scripts.generated.reference import reference

Path("docs/reference.md").write_text(reference(), "utf-8")
Path("examples/tutorial.ipynb").write_text(notebook(Path("docs/tutorial.md").read_text("utf-8")), "utf-8")
