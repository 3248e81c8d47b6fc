"""Reading docstrings in NumPy's style, and writing them as Markdown."""

import doctest
import inspect
import re


def sections(thing: object) -> dict[str, str]:
    """Return the text of each section of a docstring by its title. The opening text has the title ""."""
    opening, *rest = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(thing) or "", flags=re.MULTILINE)
    return {title: text.strip() for title, text in zip(["", *rest[::2]], [opening, *rest[1::2]])}


def entries(section: str) -> list[tuple[str, str]]:
    """Return the name and the description of each parameter, attribute or result. Types are left out."""
    found = re.findall(r"^(\S.*)((?:\n +.*)*)", section, re.MULTILINE)
    return [(head.partition(" : ")[0], _one_line(description)) for head, description in found]


def example(thing: object) -> str:
    """Return the code of a docstring's Examples, without the prompts."""
    return "".join(each.source for each in doctest.DocTestParser().get_examples(sections(thing).get("Examples", "")))


def as_markdown(thing: object) -> list[str]:
    """Return the lines of a whole docstring: its opening, a list of its parameters and result, and its example."""
    parts = sections(thing)
    lines = [parts[""], ""]
    items = _items(parts)
    if items:
        lines += [*(f"- {item}" for item in items), ""]
    if example(thing):
        lines += [f"```python\n{example(thing)}```", ""]
    return lines


def as_line(thing: object) -> str:
    """Return a method's docstring as one line. Its example is left to `help`."""
    parts = sections(thing)
    return " ".join([_one_line(parts[""]), *_items(parts)])


def _items(parts: dict[str, str]) -> list[str]:
    items = []
    for title, text in parts.items():
        if title in ("Parameters", "Attributes"):
            items += [f"`{name}`: {description}" for name, description in entries(text)]
        elif title in ("Returns", "Raises"):
            items += [f"{title}: {description or name}" for name, description in entries(text)]
        elif title not in ("", "Examples"):
            items.append(f"{title}: {_one_line(text)}")
    return items


def _one_line(text: str) -> str:
    return " ".join(text.split())
