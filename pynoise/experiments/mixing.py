"""Speech × noises × SNRs, as audio files and a manifest."""

import functools
import hashlib
import io
import logging
import math
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pynoise.audio import resample, write_audio
from pynoise.core.arrays import Floats
from pynoise.corpus import Corpus, Utterance, scan_inputs, write_table
from pynoise.errors import AudioError
from pynoise.experiments.errors import ExperimentError
from pynoise.experiments.snr import CLEAN, Snr, active_power, noise_track
from pynoise.experiments.sources import repeated, transcribed
from pynoise.files import StrPath, atomic_write, safe_filename
from pynoise.parallel.jobs import Progress, job_count, map_on_threads, no_progress

MANIFEST = "manifest.tsv"
MIN_LEVEL = -60

# One level down, or a reader of the folder would take each condition for a word.
_AUDIO = "audio"
_SOURCE = "mixed_from"
_COLUMNS = ("id", "audio", "speaker", "text", "condition", "noise", "snr", _SOURCE)
_FULL_SCALE = 1 - 2.0**-15


class _Recording:
    """A noise, resampled once for each rate that the speech has."""

    def __init__(self, source: Utterance) -> None:
        self.name, self._path = source.id, source.audio
        self._samples, self._rate = source.read()
        if not self._samples.any():
            raise AudioError(f"{self._path}: the noise is silent, so no gain gives an SNR; use another")
        self.at_rate = functools.cache(self._resampled)

    def _resampled(self, rate: int) -> Floats:
        if rate > self._rate:
            logging.getLogger("pynoise").warning(
                "%s: this noise leaves the speech above %d Hz clean; a sample rate of %d avoids that",
                *(self._path, self._rate // 2, self._rate),
            )
        samples = resample(self._samples, self._rate, rate)
        if not samples.any():
            raise AudioError(f"{self._path}: nothing is left of the noise at {rate} Hz; use a longer one")
        return samples


@dataclass(frozen=True)
class _Condition:
    recordings: tuple[_Recording, ...] = ()
    snr: Snr | None = None

    @property
    def noise(self) -> str:
        return "+".join(recording.name for recording in self.recordings)

    @property
    def name(self) -> str:
        if self.snr is None:
            return CLEAN
        # factory1 at 0 dB must not read as factory at 10 dB.
        runs_on = self.noise[-1].isdigit() or self.snr.name[0].isalpha()
        return f"{self.noise}{'_' * runs_on}{self.snr.name}"


def source_of(utterance: Utterance) -> str:
    """The id of the recording that a mixture was made from, or else the utterance's own."""
    return utterance.columns.get(_SOURCE) or utterance.id


def mix(
    corpus: Corpus,
    noise: StrPath | Iterable[StrPath],
    snrs: Iterable[float | str],
    output: StrPath,
    *,
    clean: bool = True,
    switch: bool = False,
    level: float | None = None,
    sample_rate: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> Path:
    """Write each utterance with each noise at each SNR, and return the path of the manifest.

    Args:
        corpus: a manifest, a folder or `Utterance`s, with transcripts.
        noise: files, or folders of them. Each file is one noise.
        snrs: in dB. One like "20:0" or "clean:10" changes within the utterance.
        output: a new or empty folder.
        clean: whether to write a clean copy too.
        switch: let each noise give way, halfway through, to the next by name.
        level: first bring the active speech to this many dB of full scale.
        sample_rate: in Hz, at most the speech's own, which is the default.
        seed: picks the excerpts of noise.
        jobs: threads; by default, one for each core.
        progress: called with a stage's name and the share of it that is done.

    Raises:
        PynoiseError: if an input is unreadable or silent, or an option is out of range.
    """
    if level is not None and not MIN_LEVEL <= level <= 0:
        raise ExperimentError(f"the level must be from {MIN_LEVEL} to 0 dB of full scale, not {level}")
    conditions = [_Condition()] * clean + _noisy_conditions(noise, snrs, switch)
    if not conditions:
        raise ExperimentError("there is nothing to write; give a noise and an SNR")
    utterances = sorted(transcribed(corpus), key=lambda utterance: utterance.id)
    if twice := repeated(
        f"{utterance.id}_{condition.name}" for utterance in utterances for condition in conditions
    ):
        raise ExperimentError(f"two mixtures would have the id {twice[0]!r}; rename an utterance or a noise")
    files = _file_names([utterance.id for utterance in utterances])
    folders = _file_names([condition.name for condition in conditions])
    # A mixture is a recording of its own, whose times no longer count from its source's start.
    others = sorted({name for each in utterances for name in each.columns} - {*_COLUMNS, "recording"})
    root = Path(output)

    def write_versions(utterance: Utterance) -> list[list[object]]:
        speech, rate, power = _speech(utterance, sample_rate, level)
        source = source_of(utterance)
        rows: list[list[object]] = []
        for condition in conditions:
            name = f"{utterance.id}_{condition.name}"
            samples = speech.astype(np.float64)
            if condition.snr:
                recordings = [recording.at_rate(rate) for recording in condition.recordings]
                # Seeded by name, so that neither the order nor the other rows matter.
                random = np.random.default_rng(int(_digest(f"{seed} {name}"), 16))
                samples += math.sqrt(power) * noise_track(
                    recordings, condition.snr, len(speech), rate, random
                )
            audio = f"{_AUDIO}/{folders[condition.name]}/{files[utterance.id]}.wav"
            write_audio(root / audio, samples / max(1, np.abs(samples).max() / _FULL_SCALE), rate)
            snr = condition.snr and f"{condition.snr.overall:g}"
            row = [name, audio, utterance.speaker, utterance.text, condition.name, condition.noise, snr]
            rows.append([*row, source, *map(utterance.columns.get, others)])
        return rows

    def all_rows() -> Iterator[list[object]]:
        for done, rows in enumerate(map_on_threads(write_versions, utterances, job_count(jobs)), 1):
            progress("mixing", done / len(utterances))
            yield from rows

    with _fresh_folder(root, folders.values()):
        table = io.StringIO()
        write_table(table, [*_COLUMNS, *others], all_rows())
        with atomic_write(root / MANIFEST) as file:
            file.write(table.getvalue().encode(errors="surrogateescape"))
    return root / MANIFEST


def _noisy_conditions(
    noise: StrPath | Iterable[StrPath], snrs: Iterable[float | str], switch: bool
) -> list[_Condition]:
    levels = [Snr.parse(snr) for snr in (snrs.split(",") if isinstance(snrs, str) else snrs)]
    sources = scan_inputs(*([noise] if isinstance(noise, str | os.PathLike) else noise))
    recordings = [_Recording(source) for source in sorted(sources, key=lambda source: source.id)]
    if switch and len(recordings) < 2:
        raise ExperimentError("one noise cannot switch to another; give two or more")
    turns = zip(recordings, recordings[1:] + recordings[:1], strict=True)
    conditions = [_Condition(pair if switch else pair[:1], snr) for pair in turns for snr in levels]
    if twice := repeated(condition.name for condition in conditions):
        raise ExperimentError(f"the condition {twice[0]!r} comes twice; give each SNR and noise name once")
    return conditions


def _speech(utterance: Utterance, sample_rate: int | None, level: float | None) -> tuple[Floats, int, float]:
    """The samples, their rate and their active power."""
    samples, own_rate = utterance.read()
    rate = sample_rate or own_rate
    if rate > own_rate:
        raise AudioError(
            f"{utterance.audio} has only {own_rate} Hz, not {rate}; ask for a sample rate of at most that"
        )
    samples = resample(samples, own_rate, rate)
    if not (power := active_power(samples, rate)):
        raise AudioError(f"{utterance.audio}: {utterance.id!r} is silent, so it has no SNR; leave it out")
    wanted = power if level is None else 10 ** (level / 10)
    return samples * np.float32(math.sqrt(wanted / power)), rate, wanted


def _file_names(texts: Sequence[str]) -> dict[str, str]:
    """Harmless names that differ even on file systems that ignore letter case."""
    names = {text: safe_filename(text) for text in texts}
    alike = set(repeated(name.casefold() for name in names.values()))
    return {
        text: f"{name}~{_digest(text)[:16]}" if name.casefold() in alike else name
        for text, name in names.items()
    }


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


@contextmanager
def _fresh_folder(root: Path, subfolders: Iterable[str]) -> Iterator[None]:
    """An empty folder has nothing to overwrite. If the block fails, what it wrote is removed."""
    existed = root.exists()
    if existed and (not root.is_dir() or any(root.iterdir())):
        raise ExperimentError(f"{root} already holds something; write to a new or empty folder")
    (root / _AUDIO).mkdir(parents=True)
    try:
        for name in subfolders:
            (root / _AUDIO / name).mkdir()
        yield
    except BaseException:
        with suppress(OSError):
            # Renamed first, so that threads which are still writing cannot add to it.
            shutil.rmtree((root / _AUDIO).rename(root / "unfinished"))
            if not existed:
                root.rmdir()
        raise
