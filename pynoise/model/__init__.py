"""What training makes: a bank of models, with the analysis and the lexicon that they share."""

from pynoise.model.analysis import Analysis
from pynoise.model.bank import Bank
from pynoise.model.dictionary import Dictionary, read_lexicon
from pynoise.model.lexicon import FILLER, SILENCE, Lexicon
from pynoise.model.model import Condition, Model
from pynoise.model.phones import BOUNDARY, Context, Phones, contexts_of
from pynoise.model.settings import Settings

__all__ = [
    "BOUNDARY",
    "FILLER",
    "SILENCE",
    "Analysis",
    "Bank",
    "Condition",
    "Context",
    "Dictionary",
    "Lexicon",
    "Model",
    "Phones",
    "Settings",
    "contexts_of",
    "read_lexicon",
]
