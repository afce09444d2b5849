"""Compensations: which features meet which models."""

import pynoise
from pynoise.plugins.compensation.heq import Heq
from pynoise.plugins.compensation.matched import Matched
from pynoise.plugins.compensation.none import NoCompensation
from pynoise.plugins.compensation.pmc import Pmc
from pynoise.plugins.compensation.pmc_bank import PmcBank
from pynoise.plugins.compensation.select import Select
from pynoise.plugins.compensation.spectral_subtraction import SpectralSubtraction
from pynoise.plugins.compensation.splice import Splice
from pynoise.plugins.compensation.uncertainty import Uncertainty
from pynoise.plugins.compensation.vts import Vts


@pynoise.hookimpl
def pynoise_compensations() -> dict[str, type]:
    return {
        "none": NoCompensation,
        "matched": Matched,
        "select": Select,
        "pmc": Pmc,
        "pmc-bank": PmcBank,
        "vts": Vts,
        "spectral-subtraction": SpectralSubtraction,
        "heq": Heq,
        "splice": Splice,
        "uncertainty": Uncertainty,
    }
