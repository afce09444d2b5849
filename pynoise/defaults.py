"""Defaults, and the only place where the host names a plugin."""

MODEL = "english"
MODEL_TO_COMPENSATE = "digits"
"""The model if a compensation is named: those need cepstra."""
FRONT_END = "mfcc"
TOPOLOGY = "per-utterance"
BASELINE = "none"
COMPENSATION = ("vts",)
REJECT = 0.5
PAUSE_SECONDS = 0.46
DETAILED_FRONT_ENDS = {"encoder": "encoder:detail=true"}
"""For a base's front end, the spec that adds features after its usual ones, to hear recorded words."""
