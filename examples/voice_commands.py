"""A small voice-command application: it switches pretend lights and sets pretend timers.

    python examples/voice_commands.py                            # the microphone; needs that extra
    python examples/voice_commands.py examples/data/home.ogg     # a recording in its place

Say "turn on the kitchen light" or "set a timer for ten minutes". The sentences are in data/home.jsgf.
"""

import argparse
import queue
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pynoise

GRAMMAR = Path(__file__).parent / "data" / "home.jsgf"
MICROPHONE_RATE = 16_000
# A slot holds the words that were said, also where the grammar has a numeral.
MINUTES = {"two": 2, "five": 5, "ten": 10, "fifteen": 15, "twenty five": 25, "forty five": 45}


@dataclass
class Home:
    """What the commands act on."""

    lit: set[str] = field(default_factory=set)

    def obey(self, slots: Mapping[str, str]) -> str:
        """Carry out the command with these slots, and say what was done."""
        if "minutes" in slots:
            return f"timer: {60 * MINUTES[slots['minutes']]} seconds"
        if slots["state"] == "on":
            self.lit.add(slots["room"])
        else:
            self.lit.discard(slots["room"])
        return f"lights on: {', '.join(sorted(self.lit)) or 'none'}"


def microphone() -> Iterator[bytes]:
    """Chunks of 16-bit samples. The driver's callback only queues them, so that it is never late."""
    import sounddevice

    chunks: queue.Queue[bytes] = queue.Queue()
    with sounddevice.RawInputStream(
        MICROPHONE_RATE, channels=1, dtype="int16", callback=lambda data, *_: chunks.put(bytes(data))
    ):
        print("Listening. Ctrl-C stops.", file=sys.stderr)
        while True:
            yield chunks.get()


def main(recording: str | None) -> None:
    home, recognizer = Home(), pynoise.Recognizer(grammar=GRAMMAR)
    if recording:
        samples, rate = pynoise.read_audio(recording)
        results = recognizer.stream([samples], rate, partial=False)
    else:
        results = recognizer.stream(microphone(), MICROPHONE_RATE, partial=False)
    for result in results:
        if result.status == "recognized":
            print(home.obey(result.slots), flush=True)
        else:
            print("(not a command)", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("recording", nargs="?", help="an audio file to hear in place of the microphone")
    try:
        main(parser.parse_args().recording)
    except pynoise.PynoiseError as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        pass
