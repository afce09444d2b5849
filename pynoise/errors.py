"""Errors that a user can mend. Each message names the input, the cause and the way out."""

import functools
import logging


@functools.lru_cache(maxsize=1024)
def warn_once(message: str) -> None:
    """For a doubtful file, which may be opened several times."""
    logging.getLogger("pynoise").warning(message)


class PynoiseError(Exception):
    """The base of every refusal. The command line prints it without a traceback."""


class AudioError(PynoiseError, ValueError):
    """Audio that cannot be read or decoded, or whose rate is too low for the model."""


class CorpusError(PynoiseError, ValueError):
    """A manifest, folder or transcript that cannot be used."""


class ModelError(PynoiseError, ValueError):
    """A model that is missing, damaged, foreign or too new, or that needs a missing plugin."""


class GrammarError(PynoiseError, ValueError):
    """A grammar or network that cannot be compiled, or words that the model lacks."""


class PluginError(PynoiseError, ValueError):
    """A plugin that is missing, is misconfigured, fails or breaks its contract."""
