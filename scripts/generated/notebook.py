"""The tutorial as a notebook."""

import json
import re


def notebook(page: str) -> str:
    """Return a page as a notebook. A block that begins with a file's name writes that file."""
    cells = []
    *parts, last_text = re.split(r"```(\w+)\n(.*?)```\n", page, flags=re.DOTALL)
    for text, language, code in zip(parts[0::3], parts[1::3], parts[2::3]):
        if language == "sh":
            code = f"!{code}"
        elif code.startswith("# my_conf/"):
            code = code.replace("#", "%%writefile", 1)
        cells.append(_text_cell(text))
        cells.append({"cell_type": "code", "execution_count": None, "outputs": [], "source": code.strip()})
    cells.append(_text_cell(last_text))
    for number, cell in enumerate(cells):
        cell |= {"id": f"cell-{number}", "metadata": {}, "source": str(cell["source"]).splitlines(keepends=True)}
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    content = {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(content, indent=1) + "\n"


def _text_cell(text: str) -> dict[str, object]:
    """The notebook draws the figures itself, and lies in another folder than the pages that it links."""
    text = re.sub(r"!\[.*\]\(.*\)\n", "", text)
    return {"cell_type": "markdown", "source": re.sub(r"\]\((\w+\.md)", r"](../docs/\1", text).strip()}
