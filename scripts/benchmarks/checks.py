"""`esabench check` for every built-in detector."""

import esabench
from esabench.conf_files import CONF, options
from scripts.benchmarks.timing import Options, print_header, print_row


def run(settings: Options) -> None:
    print_header("detector", "checks", *(f"R{number}" for number in range(1, 10)))
    cases = [[name] for name in options("detector", [CONF]) if name not in ("timeeval", "series_model")]
    for case in [*cases, ["global_std5", "post.memory=true"]]:
        table = esabench.check(*case, f"device={settings.device}")
        failed = table["title"][table["verdict"] == "FAILS"]
        cells = {row.name: row.verdict for row in table.itertuples() if row.name}
        details = dict(zip(table["name"], table["detail"]))
        if "it looks" in details["R2"]:
            cells["R2"] = details["R2"].removeprefix("it looks ").replace("post-processing ", "")
        cells["R9"] = details["R9"].removeprefix("roughly ").partition(" of ")[0].replace(" and", ",")
        print_row(f"`{' '.join(case)}`", f"fails {', '.join(failed)}" if len(failed) else "pass", *cells.values())
