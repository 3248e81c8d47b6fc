"""Benchmarks and sweeps through a real Slurm of one node, which this test starts on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

import esabench
from tests.helpers import command, mini, scoring, stored, wait_until

PROGRAMS = ["munged", "slurmctld", "slurmd", "sbatch", "unshare", "nsenter", "ip"]
SLURM = ["hydra/launcher=submitit_slurm", "hydra.launcher.signal_delay_s=10"]

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not all(map(shutil.which, PROGRAMS)), reason=f"needs {', '.join(PROGRAMS)}"),
    pytest.mark.skipif(os.geteuid() != 0, reason="slurmd and a network namespace need root"),
]

CONFIG = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
KillWait=2
NodeName={host} NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=ALL Default=YES State=UP
"""


class Cluster:
    """Slurm's programs listen on every interface, so they live in a network namespace that has only loopback."""

    def __init__(self, folder):
        self.environment = os.environ | {"SLURM_CONF": f"{folder}/slurm.conf"}
        Path(folder, "slurm.conf").write_text(CONFIG.format(host=socket.gethostname().split(".")[0], folder=folder))
        Path(folder, "munge.key").write_bytes(os.urandom(128))
        Path(folder, "munge.key").chmod(0o600)
        Path(folder, "spool").mkdir()
        munge = f"munged --foreground --force --socket={folder}/munge.socket"
        munge += "".join(f" --{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed"))
        # Slurm's address lookups fail unless the machine has some address besides 127.0.0.1.
        script = f"ip link set lo up && ip address add 127.0.0.2/8 dev lo && exec {munge}"
        self.daemons = [subprocess.Popen(["unshare", "--net", "sh", "-c", script])]
        self.inside = ["nsenter", f"--net=/proc/{self.daemons[0].pid}/ns/net"]
        self.folder = folder

    def start(self):
        wait_until(Path(self.folder, "munge.socket").exists)
        for daemon in ("slurmctld", "slurmd"):
            self.daemons.append(subprocess.Popen([*self.inside, daemon, "-D"], env=self.environment))
        wait_until(lambda: self.ask("sinfo", "--noheader", "--format=%T") == "idle")

    def ask(self, *words):
        return subprocess.run(
            [*self.inside, *words], env=self.environment, capture_output=True, text=True
        ).stdout.strip()

    def esabench(self, *arguments):
        return command(*arguments, *SLURM, prefix=self.inside, env=self.environment, timeout=400)

    def stop(self):
        if len(self.daemons) > 1:
            self.ask("scancel", "--user=root")
        for daemon in reversed(self.daemons):
            daemon.terminate()
            daemon.wait()


@pytest.fixture(scope="module")
def slurm():
    with TemporaryDirectory() as folder:
        cluster = Cluster(folder)
        try:
            cluster.start()
            yield cluster
        finally:
            cluster.stop()


def test_a_benchmark_gives_the_results_of_a_local_one(slurm):
    flags = scoring("asks", "np.full(len(test), float('SLURM_JOB_ID' in os.environ))")
    result = slurm.esabench("benchmark", *mini(), *flags, "detectors=[hbos,pcc,asks]", "chance=false")
    assert result.code == 0 and "Submitted 3 jobs" in result.err and stored("asks")[0]["alarms"] == 1, result
    for name in ("hbos", "pcc"):
        assert stored(name) == [esabench.run(name, *mini(), "paths.data=own", "paths.results=own").metrics]


def test_a_sweep(slurm):
    result = slurm.esabench("run", "-m", *mini(), "detector.threshold.level=3,4,5", "split=validation")
    assert result.code == 0 and "Trials on the validation split" in result.out and len(stored()) == 3, result


def test_a_job_at_the_time_limit_is_a_timeout_and_the_others_finish(slurm):
    flags = scoring("sleeps", "time.sleep(1000)")
    keys = ["detectors=[sleeps,hbos]", "chance=false", "hydra.launcher.timeout_min=1"]
    result = slurm.esabench("benchmark", *mini(), *flags, *keys)
    assert result.code == 1 and "Traceback" not in result.err and "hydra.launcher.timeout_min" in result.out, result
    assert dict(esabench.results()[["detector", "status"]].values) == {"sleeps": "timeout", "hbos": "ok"}


def test_a_job_that_slurm_kills_fails_alone(slurm):
    flags = scoring("cancelled", "(os.system('scancel $SLURM_JOB_ID'), time.sleep(1000))")
    result = slurm.esabench("benchmark", *mini(), *flags, "detectors=[cancelled,hbos]", "chance=false")
    assert result.code == 1 and "Traceback" not in result.err, result
    assert dict(esabench.results()[["detector", "status"]].values) == {"cancelled": "failed", "hbos": "ok"}


def test_the_gpu_is_looked_for_on_the_node(slurm):
    """Only the node has the pretend device. Without it, the node's refusal comes back as one line."""
    pretend = f"export PYTHONPATH={Path(__file__).parents[1] / 'pretend'}:{Path(__file__).parents[2]}"
    assert slurm.esabench("run", *mini(), "device=cuda:7").refused("gpus_per_node=1")
    assert stored(file="run.json")[0]["status"] == "failed"
    assert slurm.esabench("run", *mini(), "device=cuda", f"hydra.launcher.setup=['{pretend}']").code == 0
    assert stored(file="run.json")[0]["device"] == "cuda:0"


def test_a_refused_submission_is_one_line(slurm):
    assert slurm.esabench("run", *mini(), "hydra.launcher.partition=none").refused("nvalid partition")


def test_sigterm_cancels_the_jobs(slurm):
    flags = scoring("waits", "(open('started', 'w').close(), time.sleep(1000))")
    arguments = [sys.executable, "-m", "esabench", "run", "-m", *mini(), *flags, "detector=waits", *SLURM]
    process = subprocess.Popen([*slurm.inside, *arguments], env=slurm.environment)
    wait_until(Path("started").exists)
    process.send_signal(signal.SIGTERM)
    assert process.wait(30) == 143
    wait_until(lambda: not slurm.ask("squeue", "--noheader"))


def test_a_search_keeps_two_jobs_in_the_queue(slurm):
    flags = scoring("asks", "np.full(len(test), float('SLURM_JOB_ID' in os.environ))")
    keys = ["detector=asks", "++search.threshold.level={low:0.1,high:0.9}", "hydra.launcher.array_parallelism=2"]
    result = slurm.esabench("tune", *mini(), *flags, *keys, "trials=3")
    first, second, third = esabench.studies()[0].trials
    assert result.code == 0 and [run["alarms"] for run in stored()] == [1] * 4, result
    ended = min(first.datetime_complete, second.datetime_complete)
    assert second.datetime_start < ended <= third.datetime_start
