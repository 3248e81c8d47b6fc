"""Runs a command again and again, killing it one stage later each time, just as that stage's output is written."""

import os
import signal
import sys
from pathlib import Path

import torch._dynamo  # noqa: F401  Loaded once for all the forks.

from esabench.cli import main

rename = Path.replace
for stage in sys.argv[1].split(","):
    if os.fork() == 0:

        def replace(source, target, stage=stage):
            # The first epoch's checkpoint gets through, so that there is one to resume from.
            if Path(target).match(stage) and ("checkpoints" not in stage or Path(target).exists()):
                os.kill(os.getpid(), signal.SIGKILL)
            return rename(source, target)

        Path.replace = replace
        os._exit(main(sys.argv[2:]))
    print(stage, os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
