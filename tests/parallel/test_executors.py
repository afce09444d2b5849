import itertools
import multiprocessing
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import click
import numpy as np
import pytest

import pynoise
from pynoise import AudioError, PluginError, Recognizer, Result
from pynoise.cli import cluster
from pynoise.experiments import evaluate
from pynoise.parallel import workers
from pynoise.recognition.batch import map_audio, one_by_one

fork = pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")


def processes(method="spawn"):
    return ProcessPoolExecutor(2, multiprocessing.get_context(method))


def decode(recognizer, inputs, executor=None, jobs=None):
    work = partial(one_by_one, partial(recognizer.recognize, sample_rate=8000))
    return map_audio(work, inputs, jobs, executor)


class Echo:
    """Stands in for a recogniser. The score is an array's first sample."""

    def __init__(self, name=""):
        self.name = name

    def recognize(self, audio, sample_rate):
        return Result(score=float(audio[0]), tags=(self.name[:1],))


class Inline(Executor):
    """One worker, in this process, that records how many bytes each task would take."""

    def __init__(self, forgetful=False):
        self.sizes, self.forgetful, self.lock = [], forgetful, threading.Lock()

    def submit(self, task, *arguments):
        future = Future()
        with self.lock:
            self.sizes.append(len(pickle.dumps(task)))
            if self.forgetful:
                workers._kept.clear()
            future.set_result(task(*arguments))
        return future


@dataclass(frozen=True)
class Witness:
    """A compensation that notes each process in which it is prepared."""

    log: Path

    def prepare(self, models, noise):
        with self.log.open("a") as file:
            print(os.getpid(), file=file)
        return self

    def compensate(self, scene, decode):
        return scene


@pytest.fixture(scope="module")
def paths(unseen):
    return [utterance.audio for utterance in pynoise.read_corpus(unseen)]


@pytest.fixture(scope="module")
def pool():
    with processes() as pool:
        yield pool


@pytest.mark.parametrize("kind", ["own threads", "thread pool", "process pool"])
def test_every_executor_gives_the_same_results_in_order(bank, paths, pool, kind):
    recognizer = Recognizer(bank)
    inputs = [*paths, pynoise.read_audio(paths[0])[0], *paths]
    choices = {"thread pool": ThreadPoolExecutor(2), "process pool": nullcontext(pool)}
    with choices.get(kind, nullcontext()) as executor:
        *results, missing, ragged = decode(recognizer, [*inputs, "missing.wav", [[1], [1, 2]]], executor, 2)
    assert results == [recognizer.recognize(audio, 8000) for audio in inputs]
    assert isinstance(missing, AudioError) and "missing.wav" in str(missing)
    assert isinstance(ragged, AudioError) and "rectangular" in str(ragged)


def test_relative_paths_mean_the_callers_folder(bank, paths, pool, monkeypatch):
    recognizer, path = Recognizer(bank), Path(paths[0])
    expected = list(decode(recognizer, [path] * 8, pool))  # starts the workers elsewhere
    monkeypatch.chdir(path.parent)
    assert list(decode(recognizer, [path.name, pynoise.Utterance("u", path.name)], pool)) == expected[:2]


def test_evaluate_runs_on_an_executor(bank, unseen, pool):
    here, there = (evaluate(unseen, ["none"], model=bank, executor=executor) for executor in (None, pool))
    assert there.runs["none"].texts == here.runs["none"].texts


@fork
def test_each_worker_loads_the_recogniser_once(bank, paths, tmp_path):
    recognizer = Recognizer(bank, compensation=Witness(tmp_path / "log"))
    with processes("fork") as pool:
        for _ in range(2):
            assert len(list(decode(recognizer, paths * 5, pool))) == 5 * len(paths)
    loads = (tmp_path / "log").read_text().split()
    assert 2 <= len(loads) == len(set(loads))


def test_the_model_travels_once_and_the_inputs_in_chunks():
    workers._kept.clear()
    executor, echo = Inline(), Echo("x" * 100_000)
    for _ in range(2):
        scores = [result.score for result in decode(echo, ([n] for n in range(1000)), executor, 2)]
        assert scores == list(range(1000))
    assert sum(size > 100_000 for size in executor.sizes) == 1
    assert len(executor.sizes) < 500


def test_any_method_of_a_picklable_object_runs_on_workers(bank, paths, pool):
    align = partial(Recognizer(bank).align, text="up")
    assert list(map_audio(partial(one_by_one, align), paths[:3], None, pool)) == [*map(align, paths[:3])]


def test_workers_that_forget_still_finish():
    results = decode(Echo(), [[1], [2], [3]], Inline(forgetful=True))
    assert [result.score for result in results] == [1, 2, 3]


def test_a_worker_keeps_only_a_few_recognisers():
    for number in range(10):
        list(decode(Echo(str(number)), [[0]], Inline()))
    assert [task([[0]])[0].tags[0] for task in workers._kept.values()] == ["6", "7", "8", "9"]


def test_a_plugin_that_a_worker_lacks_is_named(bank, paths, pool, monkeypatch):
    list(decode(Recognizer(bank), paths, pool))
    module = type(sys)("only_here")
    module.Plugin = type("Plugin", (), {"__module__": "only_here", "compensate": Witness.compensate})
    monkeypatch.setitem(sys.modules, "only_here", module)
    with pytest.raises(PluginError, match=r"only_here.*plugins on every worker"):
        list(decode(Recognizer(bank, compensation=module.Plugin()), paths, pool))


def test_a_plugin_that_cannot_be_pickled_is_refused(bank, paths, pool):
    class Local:
        compensate = Witness.compensate

    with pytest.raises(PluginError, match=r"cannot be sent.*Local"):
        list(decode(Recognizer(bank, compensation=Local()), paths, pool))


@pytest.mark.parametrize("executor", [None, Inline()])
def test_an_endless_source_is_read_only_a_little_ahead(executor):
    numbers = itertools.count()
    results = decode(Echo(), ([number] for number in numbers), executor, 2)
    assert [result.score for result in itertools.islice(results, 10)] == list(range(10))
    assert next(numbers) < 200


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_reused_buffer_and_a_failing_source_keep_their_order(jobs):
    def source():
        buffer = np.zeros(1)
        for buffer[0] in range(100):
            yield buffer
        raise OSError("unplugged")

    results = decode(Echo(), source(), jobs=jobs)
    assert [result.score for result in itertools.islice(results, 100)] == list(range(100))
    with pytest.raises(OSError, match="unplugged"):
        next(results)


def test_a_slow_source_does_not_hold_results_back():
    def source():
        time.sleep(1)
        yield [1]
        pytest.fail("asked for more before the first result was given")

    assert next(decode(Echo(), source(), jobs=2)).score == 1


def test_a_few_long_inputs_spread_over_all_threads():
    together = threading.Barrier(3, timeout=30)

    class Meeting:
        def recognize(self, audio, sample_rate):
            return Result(score=together.wait() if len(audio) > 1 else -1)

    results = decode(Meeting(), [[0]] * 100 + [np.zeros(10**6, np.float32)] * 3, jobs=3)
    assert sorted(result.score for result in results)[-3:] == [0, 1, 2]


def test_a_missing_dask_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(click.ClickException, match=r"\.\[dask\]"), cluster.cluster("tcp://127.0.0.1:0"):
        pass


def local_cluster(workers):
    distributed = pytest.importorskip("distributed")
    return distributed.LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )


def test_an_absent_scheduler_and_an_empty_cluster_are_explained(monkeypatch):
    monkeypatch.setattr(cluster, "_PATIENCE_SECONDS", 2)
    with (
        local_cluster(0) as empty,
        pytest.raises(click.ClickException, match="has no workers"),
        cluster.cluster(empty.scheduler_address),
    ):
        pass
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(click.ClickException, match="no Dask scheduler"), cluster.cluster(address):
            pass


def test_a_closed_dask_client_ends_the_batch():
    with local_cluster(0) as empty, empty.get_client() as client:
        threading.Timer(1, client.close).start()
        with pytest.raises((BrokenExecutor, CancelledError)):
            list(decode(Echo(), [[0]], client.get_executor()))


def test_a_dask_cluster_that_loses_a_worker_gives_the_local_output(run, model_file, paths, tmp_path):
    manifest = tmp_path / "many.tsv"
    manifest.write_text("id\taudio\n" + "".join(f"u{n}\t{path}\n" for n, path in enumerate(paths * 40)))
    arguments = ["decode", manifest, "--model", model_file, "--format", "jsonl"]
    # The scheduler may try the dead worker until this runs out.
    impatient = pytest.importorskip("dask").config.set({"distributed.comm.timeouts.connect": "5s"})
    with impatient, local_cluster(2) as dask:
        command = [sys.executable, "-m", "pynoise", *arguments, "--scheduler", dask.scheduler_address]
        with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as decoding:
            # The rest overfills the pipe, so the command cannot finish before the worker dies.
            output = "".join(decoding.stdout.readline() for _ in range(100))
            os.kill(dask.workers[0].pid, signal.SIGKILL)
            assert decoding.poll() is None
            output += decoding.stdout.read()
    assert decoding.returncode == 0
    assert output == run(*arguments).stdout
