"""What a search leaves of its winner: a note for rankings, and a detector's config file."""

from collections.abc import Sequence
from pathlib import Path

import yaml

from esabench.console import warn
from esabench.errors import EsabenchError
from esabench.experiments.tuning import Search
from esabench.files import digest
from esabench.store.owned import Output
from esabench.store.runs import StoredRun
from esabench.store.winners import note_winner


def record_winner(search: Search, runs: Sequence[StoredRun]) -> Path:
    """Record that these runs have the winner's settings, and return the file that holds those."""
    study, winner = search.study, search.winner
    assert winner
    settings = len({digest(trial.params) for trial in study.get_trials(deepcopy=False)})
    for run in runs:
        note_winner(run, settings)
    study.set_user_attr("winner", winner.number)
    study.set_user_attr("tested", [run.folder.relative_to(search.job.results).as_posix() for run in runs])

    file = search.file.parent / "detector" / f"{search.file.stem}.yaml"
    content = yaml.safe_dump({key: runs[0].config[key] for key in ("detector", "post")}, sort_keys=False)
    header = f"# @package _global_\n# Trial {winner.number}, the best of {settings} settings on {search.where}.\n"
    try:
        Output(file).write_text(header + content.replace("${", r"\${"))
    except EsabenchError:
        warn(f"{file} is not as tune wrote it, so it is kept; move it away to get the new one.", of_run=False)
    return file
