"""Searches over a network on one of ASD's servers, with and without pruning."""

import io
from contextlib import redirect_stdout
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import esabench
from esabench.cli import main
from esabench.console import quiet
from esabench.store.runs import all_runs
from scripts.benchmarks.inputs import custom_mission
from scripts.benchmarks.timing import Options, print_header, print_row

_SEEDS, _TRIALS, _STEPS_IN_AN_EPOCH = range(5), 20, 30
# ASD labels only March, so the search validates on most of that.
_DATES = ["mission.validation_start=2020-03-01", "mission.test_start=2020-03-14"]


def run(options: Options) -> None:
    keys = ["tune", *custom_mission(options.need_real().absolute() / "asd" / "omi-1", _DATES), "detector=gdn"]
    keys += [f"trials={_TRIALS}", "max_epochs=9", f"max_steps={_STEPS_IN_AN_EPOCH}"]
    keys += [f"device={options.device}", "figures=false"]
    print_header("search seed", "steps, unpruned", "pruned", "winner's validation event F, unpruned", "pruned")
    rows = []
    with TemporaryDirectory() as folder:
        for seed in _SEEDS:
            whole, pruned = (_search(Path(folder), keys, seed, prune) for prune in ("false", "true"))
            rows.append((whole[0], pruned[0], whole[1], pruned[1]))
            print_row(seed, f"{whole[0]:,}", f"{pruned[0]:,}", f"{whole[1]:.3f}", f"{pruned[1]:.3f}")
    all_steps, steps, all_scores, scores = zip(*rows)
    share, score, low, high = sum(steps) / sum(all_steps), fmean(scores), min(all_scores), max(all_scores)
    print_header("with pruning", "measured", "target", "met")
    print_row("share of the training steps", f"{share:.2f}", "at most 0.5", "yes" if share <= 0.5 else "NO")
    spread = f"no lower than the unpruned winners' range, {low:.3f} to {high:.3f} (mean {fmean(all_scores):.3f})"
    print_row("the winners' mean", f"{score:.3f}", spread, "yes" if score >= low else "NO")


def _search(folder: Path, keys: list[str], seed: int, prune: str) -> tuple[int, float]:
    """Return the training steps of all of a search's trials, short trainings included, and its winner's value."""
    results = folder / f"{seed}-{prune}"
    with quiet(), redirect_stdout(io.StringIO()):
        if main([*keys, f"search_seed={seed}", f"prune={prune}", f"paths.results={results}", f"paths.data={folder}"]):
            raise SystemExit("The search failed.")
    runs = [*all_runs(results), *all_runs(results / "studies" / "short_runs")]
    epochs = sum(len(run.table("history")) - 1 for run in runs if run.ok and run.record.split == "validation")
    (study,) = esabench.studies(results)
    return epochs * _STEPS_IN_AN_EPOCH, study.trials[study.user_attrs["winner"]].value
