"""Make the bundled English model. It is seeded, and carries on from WORK where it was stopped.

    python recipes/english/make.py CORPORA DATA WORK [--frame-steps N ...] [--sequence-steps N ...]
                                   [--base MODEL] [--output FILE]

Each number of steps is a round: it aligns the speech with the model of the round before, and trains that
model further, by the loss on frames or by that on sequences. `--base english` goes on from the bundled model.

It needs PyTorch 2.9 or later, Numba, SciPy, a C++ compiler, and the CMU dictionary (Debian's
pocketsphinx-en-us).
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
from export import states_of, to_bank
from frame_loss import FrameLoss
from network import Network
from places import Places
from sequence_loss import SequenceLoss
from talk import Talk
from training import Trainer

from pynoise import Bank
from pynoise.model.bundled import locate

_FRAME_STEPS, _SEQUENCE_STEPS = (1100, 1900, 4200, 5000, 4200, 4000), (2500,)
_BATCHES_FOR_STATES, _BATCHES_FOR_FILLER = 150, 60
_DICTIONARY = Path("/usr/share/pocketsphinx/model/en-us/cmudict-en-us.dict")


def make(
    corpora: Path,
    data: Path,
    work: Path,
    dictionary_file: Path,
    frame_steps: Sequence[int],
    sequence_steps: Sequence[int],
    base: str | None,
    output: Path,
) -> None:
    torch.set_num_threads(1)  # each part of a batch has one thread, so rounding does not depend on the cores
    work.mkdir(parents=True, exist_ok=True)
    dictionary = alignment.read_dictionary(dictionary_file)
    if not (work / "speech.json").exists():
        speech.gather(corpora, data, work)
    recordings = speech.Speech.open(work)
    bank = Bank.load(base) if base else None
    rounds = [*((_on_frames, n) for n in frame_steps), *((_on_sequences, n) for n in sequence_steps)]
    for number, (train, steps) in enumerate(rounds):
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
            batches = Batches(talk, places, seed)
            torch.manual_seed(0)
            network, states = train(bank, batches, checkpoint, steps)
            features, classes = gaussians.collect(network, batches, _BATCHES_FOR_FILLER)
            filler = gaussians.filler(features, classes, states.means)
            to_bank(network, states, filler, detail.collect(network, batches), dictionary).save(model)
        bank = Bank.load(model)
    assert bank
    bank.with_settings(judge=calibrate(bank, talk, places)).save(output)


def _on_frames(
    base: Bank | None, batches: Batches, checkpoint: Path, steps: int
) -> tuple[Network, gaussians.States]:
    network = Network()
    if base:
        network.start_from(base.analysis.arrays)
    Trainer(FrameLoss(network), checkpoint, steps).train(batches)
    features, classes = gaussians.collect(network, batches, _BATCHES_FOR_STATES)
    return network, gaussians.estimate(network, features, classes)


def _on_sequences(
    base: Bank | None, batches: Batches, checkpoint: Path, steps: int
) -> tuple[Network, gaussians.States]:
    if base is None:
        raise SystemExit("a round on sequences needs a round on frames before it, or --base")
    network = Network(gaussians.DIMENSION)
    network.start_from(base.analysis.arrays)
    loss = SequenceLoss(network, states_of(base), batches.talk)
    Trainer(loss, checkpoint, steps).train(batches)
    with torch.no_grad():
        return network, loss.shifts.states()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for folder in ("corpora", "data", "work"):
        parser.add_argument(folder, type=Path)
    parser.add_argument("--dictionary", type=Path, default=_DICTIONARY, dest="dictionary_file")
    parser.add_argument("--frame-steps", type=int, nargs="*", default=_FRAME_STEPS)
    parser.add_argument("--sequence-steps", type=int, nargs="*", default=_SEQUENCE_STEPS)
    parser.add_argument("--base")
    parser.add_argument("--output", type=Path, default=Path(locate("english")))
    make(**vars(parser.parse_args()))
