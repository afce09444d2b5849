"""Front ends: audio to features."""

import pynoise
from pynoise.plugins.front_ends.encoder import Encoder
from pynoise.plugins.front_ends.mel import Fbank, Mfcc


@pynoise.hookimpl
def pynoise_front_ends() -> dict[str, type]:
    return {"mfcc": Mfcc, "fbank": Fbank, "encoder": Encoder}
