"""What the rare-event memory silences and what it loses, on simulated missions."""

from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import esabench
from esabench.console import quiet
from esabench.data.mission.catalog import ANOMALY, RARE_EVENT
from esabench.data.simulation.invented import invent
from esabench.data.simulation.writer import write_mission
from scripts.benchmarks.timing import Options, print_header, print_row

_SEEDS = range(100, 120)  # The memory's constants were chosen on seeds below 5.


def run(options: Options) -> None:
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for seed in _SEEDS:
        with TemporaryDirectory() as folder, quiet():
            write_mission(invent(seed, 60), Path(folder, "mission"))
            keys = [f"mission.path={folder}/mission", f"paths.data={folder}", f"paths.results={folder}/results"]
            for detector in ("global_std3", "global_std5", "hbos"):
                for channels in ("lightweight", "full"):
                    before, after = (
                        esabench.run(detector, *keys, f"channels={channels}", f"post.memory={on}").table("events")
                        for on in (False, True)
                    )
                    found = before["detected"]
                    counts[detector, channels].update(before["category"][found])
                    counts[detector, channels].update("gone " + before["category"][found & ~after["detected"]])
    print_header("detector", "channels", "rare events silenced", "anomalies lost")
    for case, own in counts.items():
        print_row(*case, *(f"{own[f'gone {kind}']} of {own[kind]}" for kind in (RARE_EVENT, ANOMALY)))
