"""PocketSphinx, with its own English model and a JSGF grammar."""

import sys
import time
from collections.abc import Sequence
from pathlib import Path

import soundfile
from manifests import Entry
from processes import Measured


def decode(entries: Sequence[Entry], grammar: Path) -> Measured:
    """Each line of output is an id and its words. The times leave out start-up, which favours it."""
    try:
        from pocketsphinx import Decoder
    except ImportError:
        sys.exit("PocketSphinx's rows need `pip install pocketsphinx`")
    decoder, lines = Decoder(jsgf=str(grammar), loglevel="FATAL", bestpath=False), []
    started, cpu_started = time.perf_counter(), time.process_time()
    for entry in entries:
        decoder.start_utt()
        decoder.process_raw(soundfile.read(entry["audio"], dtype="int16")[0].tobytes(), full_utt=True)
        decoder.end_utt()
        lines.append(f"{entry['id']}\t{decoder.hyp().hypstr if decoder.hyp() else ''}")
    return Measured(time.perf_counter() - started, time.process_time() - cpu_started, 0.0, "\n".join(lines))
