"""A recogniser of commands and digits that keeps working in noise.

```python
import pynoise

result = pynoise.Recognizer().recognize(pynoise.SAMPLE)
for word in result.words:
    print(word.text, word.start, word.end, word.confidence)
```

Start from `Recognizer` to recognise, `train` to make a model, and `Scene` to write a compensation.

The package is typed. Times are seconds, rates are Hz, and levels are dB of full scale. Scores and weights are
natural logs, and higher is better. Models and scenes cannot change: each `with_` method returns a new one.
Every refusal is a `PynoiseError`, except that a number out of its range is a plain `ValueError`.
"""

import importlib
from typing import TYPE_CHECKING

from pynoise import core
from pynoise.audio import read_audio
from pynoise.contracts import Compensation, Decode, Preparable, Topology, Trainable
from pynoise.contracts.examples import Example, TrainingSet
from pynoise.contracts.hypothesis import Hypothesis
from pynoise.contracts.noise import Noise
from pynoise.contracts.scene import Scene
from pynoise.core import Cepstra
from pynoise.core.arrays import Floats
from pynoise.corpus import Utterance, read_corpus
from pynoise.errors import AudioError, CorpusError, GrammarError, ModelError, PluginError, PynoiseError
from pynoise.grammar import parse_grammar, read_grammar
from pynoise.grammar.network import Arc, Network
from pynoise.model import FILLER, SILENCE, Analysis, Bank, Condition, Lexicon, Model
from pynoise.model.bundled import SAMPLE
from pynoise.model.front_end import FrontEnd
from pynoise.plugin_system.hooks import hookimpl
from pynoise.recognition.recognizer import Recognizer
from pynoise.recognition.streaming.session import Session
from pynoise.results import Alternative, Rejection, Result, Word
from pynoise.results.writing import write_results

if TYPE_CHECKING:
    from pynoise.training import Budget, Recipe, Report, train

__all__ = [
    "FILLER",
    "SAMPLE",
    "SILENCE",
    "Alternative",
    "Analysis",
    "Arc",
    "AudioError",
    "Bank",
    "Budget",
    "Cepstra",
    "Compensation",
    "Condition",
    "CorpusError",
    "Decode",
    "Example",
    "Floats",
    "FrontEnd",
    "GrammarError",
    "Hypothesis",
    "Lexicon",
    "Model",
    "ModelError",
    "Network",
    "Noise",
    "PluginError",
    "Preparable",
    "PynoiseError",
    "Recipe",
    "Recognizer",
    "Rejection",
    "Report",
    "Result",
    "Scene",
    "Session",
    "Topology",
    "Trainable",
    "TrainingSet",
    "Utterance",
    "Word",
    "core",
    "hookimpl",
    "parse_grammar",
    "read_audio",
    "read_corpus",
    "read_grammar",
    "train",
    "write_results",
]

if not TYPE_CHECKING:  # a type checker would take every misspelt name for one of these

    def __getattr__(name: str) -> object:
        """Training is imported on first use, which spares every decode a tenth of its start-up."""
        if name not in __all__:
            raise AttributeError(f"module 'pynoise' has no attribute {name!r}")
        return getattr(importlib.import_module("pynoise.training"), name)
