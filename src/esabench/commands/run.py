"""`esabench run`."""

from esabench.commands.output import show_run
from esabench.config.composing import Configs
from esabench.experiments.launch import run_one


def main(configs: Configs, arguments: list[str]) -> None:
    show_run(run_one(configs, arguments))
