"""Deciding which classes a kept detector may import. A run's folder may come from anyone, so it is not trusted."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from esabench.errors import EsabenchError, listing, require
from esabench.identity.importing import import_current
from esabench.identity.keys import Code, own_code
from esabench.identity.sources import reach_of

# The classes of these packages only compute. They neither run programs nor touch files.
_HARMLESS = (
    *(f"esabench.{part}." for part in ("detectors", "thresholds", "post", "intervals", "data.standardize")),
    *("sklearn.", "pyod.models.", "torch.nn.", "torch.optim."),
)
_RUN_OTHER_CODE = tuple(f"esabench.detectors.{part}." for part in ("timeeval", "series_model", "foreign"))


@dataclass(frozen=True)
class Trust:
    """Allows the classes of harmless packages, and the user's own classes if they are unchanged since the run."""

    run: Path
    code: Code | None
    """The state of the code that the run used, or None if the run did not record it."""
    everything: bool = False
    """Whether the user gave trust=true, which allows any class."""

    def locate(self, module: str, name: str) -> Any:
        """Return a class or a function. Its module is imported only if it is allowed."""
        self._require_allowed(module, name)
        found: Any = sys.modules[module] if module == "__main__" else import_current(module)
        for part in name.split("."):
            require(
                hasattr(found, part),
                f"The run {self.run} needs {module}.{name}, which does not exist here. For a class from a script or a "
                "notebook, define it there and call esabench.open_run(folder).apply(data).",
            )
            found = getattr(found, part)
        home = str(getattr(found, "__module__", "builtins"))
        if home != module:  # The name was only imported into `module`, so check where it is defined.
            self._require_allowed(home, name)
        if not isinstance(found, type) and f"{home}.".startswith(_HARMLESS) and home != "torch.nn.functional":
            self.require_trust(f"{module}.{name}")
        return found

    def _require_allowed(self, module: str, name: str) -> None:
        code = self.code or {}
        if module == "__main__" and f"{module}.{name}" in code:
            return
        if f"{module}.".startswith(_HARMLESS) and not f"{module}.".startswith(_RUN_OTHER_CODE):
            return
        reach = reach_of([module])
        if module in reach.own:
            if f"{module}.{name}" in code:  # The run was given an object; its class is compared after loading.
                return
            changed = [file for file, state in own_code(reach).items() if code.get(file) != state]
            require(
                not changed or self.code is None,
                f"{listing(changed)} is not as it was in the run {self.run}; "
                f"go back to that version, or add trust=true to use the copy in {self.run / 'source'}.",
            )
            return
        is_absent = not reach.libraries and not module.startswith("esabench.")
        if is_absent and code.keys() & {f"{module.replace('.', '/')}.py", f"{module}.{name}"}:
            raise EsabenchError(
                f"The run {self.run} needs your module {module}; name its folder with --config-dir, "
                f"or add trust=true to run the copy in {self.run / 'source'}."
            )
        self.require_trust(f"{module}.{name}")

    def require_trust(self, what: str) -> None:
        require(
            self.everything,
            f"The run {self.run} uses {what}, which could run any code; add trust=true if you trust that folder.",
        )
