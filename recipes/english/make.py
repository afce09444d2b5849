"""Make the bundled English model. It is seeded, and carries on from WORK where it was stopped.

    python recipes/english/make.py CORPORA DATA WORK [--steps N] [--output FILE]

It needs PyTorch 2.9 or later, SciPy, a C++ compiler, and the CMU dictionary (Debian's pocketsphinx-en-us).
"""

import argparse
from pathlib import Path

import alignment
import gaussians
import speech
import torch
from batches import Batches
from calibration import calibrate
from export import to_bank
from places import Places
from realignment import realign
from talk import Talk
from training import Trainer

from pynoise.model.bundled import locate

_STEPS, _REALIGN_AT = 8200, 2000
_BATCHES_FOR_STATES = 150
_DICTIONARY = Path("/usr/share/pocketsphinx/model/en-us/cmudict-en-us.dict")


def make(corpora: Path, data: Path, work: Path, dictionary_file: Path, steps: int, output: Path) -> None:
    torch.set_num_threads(1)  # so that rounding does not depend on the machine's cores
    work.mkdir(parents=True, exist_ok=True)
    dictionary = alignment.read_dictionary(dictionary_file)
    if not (work / "speech.json").exists():
        speech.gather(corpora, data, work)
    recordings = speech.Speech.open(work)
    first, second = work / "alignments-0.npz", work / "alignments-1.npz"
    if not first.exists():
        alignment.save(first, alignment.first_alignments(recordings, dictionary))

    trainer = Trainer(work / "checkpoint.pt", steps)
    if not second.exists():
        talk = Talk(recordings, alignment.load(first))
        trainer.train(Batches(talk, Places(corpora, data, talk)), min(_REALIGN_AT, steps))
        alignment.save(second, realign(trainer.network, talk, dictionary))
    talk = Talk(recordings, alignment.load(second))
    places = Places(corpora, data, talk)
    trainer.train(Batches(talk, places), steps)

    frames = gaussians.collect(trainer.network, Batches(talk, places), _BATCHES_FOR_STATES)
    bank = to_bank(trainer.network, gaussians.estimate(*frames), dictionary)
    bank.with_settings(judge=calibrate(bank, talk, places)).save(output)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for folder in ("corpora", "data", "work"):
        parser.add_argument(folder, type=Path)
    parser.add_argument("--dictionary", type=Path, default=_DICTIONARY, dest="dictionary_file")
    parser.add_argument("--steps", type=int, default=_STEPS)
    parser.add_argument("--output", type=Path, default=Path(locate("english")))
    make(**vars(parser.parse_args()))
