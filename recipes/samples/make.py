"""Synthesise the bundled sample and the recordings in examples/data. The voice varies from run to run.

    pip install piper-tts huggingface_hub && python recipes/samples/make.py [sample] [examples]

The voice is Piper's en_US-ljspeech-medium, which was trained on the public-domain LJ Speech corpus.
"""

import functools
import sys
from pathlib import Path

import numpy as np
import soundfile
from huggingface_hub import hf_hub_download
from piper import PiperVoice

from pynoise import SAMPLE, Floats
from pynoise.audio import resample

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
RATE = 16_000
EXAMPLES = Path(__file__).parents[2] / "examples" / "data"
WORDS = ("up", "down", "left", "right")
TAKES = 3
# Playing the one voice at other speeds stands in for other talkers.
SPEEDS = {"low": 0.88, "lower-middle": 0.94, "middle": 1.0, "upper-middle": 1.05, "high": 1.1}
LIGHTS, TIMER = "Turn on the kitchen light.", "Set a timer for twenty five minutes."
ORDER = "Can I get a large latte with some soy milk?"
CHAT = "The weather was lovely all last week."
CALL = (
    "Hello, I am calling about my order. The number is four one five nine two, if that helps.",
    "Please send the parcel by post. My zip code is seven three six eight five, thank you.",
)

rng = np.random.default_rng(0)


@functools.cache
def voice() -> PiperVoice:
    return PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", n) for n in (VOICE, f"{VOICE}.json")))


def say(*texts: str, pause: float = 0.3, speed: float = 1.0) -> Floats:
    """The texts, each with `pause` seconds on both sides, over faint hiss."""
    parts = []
    for text in texts:
        speech = np.concatenate([chunk.audio_float_array for chunk in voice().synthesize(text)])
        speech = resample(speech, round(speed * voice().config.sample_rate), RATE)
        parts.append(np.pad(0.7 * speech, round(pause * RATE)))
    samples = np.concatenate(parts)
    return np.asarray(samples + 1e-3 * rng.standard_normal(len(samples)), np.float32)


def save(name: str, samples: Floats) -> None:
    (EXAMPLES / name).parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(EXAMPLES / name, samples, RATE, compression_level=0.85)


def corpus(name: str, per_speaker: int) -> None:
    rows = ["audio\tspeaker\ttext\n"]
    for speaker, speed in SPEEDS.items():
        for number in range(per_speaker):
            words, path = rng.permutation(WORDS)[: rng.integers(2, 5)], f"audio/{name}-{speaker}-{number}.ogg"
            save(path, say(", ".join(words) + ".", speed=speed))
            rows.append(f"{path}\t{speaker}\t{' '.join(words)}\n")
    (EXAMPLES / f"{name}.tsv").write_text("".join(rows), encoding="utf-8")


def sample() -> None:
    soundfile.write(SAMPLE, say("Four, one, five, nine, two.", pause=0.25), RATE, "PCM_16")


def examples() -> None:
    save("order.ogg", say(ORDER))
    save("lights.ogg", say(LIGHTS))
    save("chat.ogg", say(CHAT))
    save("home.ogg", say(LIGHTS, CHAT, TIMER, pause=1.1))
    save("call.ogg", say(*CALL, pause=0.6))
    for word in WORDS:
        for take in range(1, TAKES + 1):
            save(f"recordings/{word}/{take}.ogg", say(f"{word.title()}."))
    corpus("corpus", 4)
    corpus("test", 2)
    rumble = np.convolve(rng.standard_normal(2 * RATE), 0.8 ** np.arange(40), "same")
    soundfile.write(EXAMPLES / "noise.wav", 0.02 * rumble, RATE, "PCM_16")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("sample", "examples"):
        {"sample": sample, "examples": examples}[part]()
