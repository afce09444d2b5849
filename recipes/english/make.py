"""Make the bundled English model. It is seeded, and carries on from WORK where it was stopped.

    python recipes/english/make.py CORPORA DATA WORK [--steps N ...] [--base MODEL] [--output FILE]

Each number of steps is a round: it aligns the speech with the model of the round before, trains that model's
encoder further, and estimates the Gaussians. `--base english` goes on from the bundled model.

It needs PyTorch 2.9 or later, SciPy, a C++ compiler, and the CMU dictionary (Debian's pocketsphinx-en-us).
"""

import argparse
import zlib
from collections.abc import Sequence
from pathlib import Path

import alignment
import detail
import gaussians
import speech
import torch
from batches import Batches
from calibration import calibrate
from export import to_bank
from places import Places
from talk import Talk
from training import Trainer

from pynoise import Bank
from pynoise.model.bundled import locate

_STEPS = (1100, 1900, 4200, 5000, 4200, 4000)
_BATCHES_FOR_STATES = 150
_DICTIONARY = Path("/usr/share/pocketsphinx/model/en-us/cmudict-en-us.dict")


def make(
    corpora: Path,
    data: Path,
    work: Path,
    dictionary_file: Path,
    steps: Sequence[int],
    base: str | None,
    output: Path,
) -> None:
    torch.set_num_threads(1)  # so that rounding does not depend on the machine's cores
    work.mkdir(parents=True, exist_ok=True)
    dictionary = alignment.read_dictionary(dictionary_file)
    if not (work / "speech.json").exists():
        speech.gather(corpora, data, work)
    recordings = speech.Speech.open(work)
    bank = Bank.load(base) if base else None
    for number, count in enumerate(steps):
        aligned, checkpoint, model = (work / f"round-{number}.{suffix}" for suffix in ("npz", "pt", "model"))
        if not aligned.exists():
            alignment.save(
                aligned,
                alignment.realign(recordings, dictionary, bank)
                if bank
                else alignment.first_alignments(recordings, dictionary),
            )
        talk = Talk(recordings, alignment.load(aligned))
        places = Places(corpora, data, talk)
        if not model.exists():
            # The seed comes from the weights, so that no round meets the batches that made them.
            seed = zlib.crc32(bank.analysis.arrays["input.0.weight"].tobytes()) if bank else 0
            trainer, batches = Trainer(checkpoint, count, bank), Batches(talk, places, seed)
            trainer.train(batches)
            states = gaussians.estimate(*gaussians.collect(trainer.network, batches, _BATCHES_FOR_STATES))
            to_bank(trainer.network, states, detail.collect(trainer.network, batches), dictionary).save(model)
        bank = Bank.load(model)
    assert bank
    bank.with_settings(judge=calibrate(bank, talk, places)).save(output)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for folder in ("corpora", "data", "work"):
        parser.add_argument(folder, type=Path)
    parser.add_argument("--dictionary", type=Path, default=_DICTIONARY, dest="dictionary_file")
    parser.add_argument("--steps", type=int, nargs="+", default=_STEPS)
    parser.add_argument("--base")
    parser.add_argument("--output", type=Path, default=Path(locate("english")))
    make(**vars(parser.parse_args()))
