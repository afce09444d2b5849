"""Options that several commands share."""

import functools
import re
from collections.abc import Callable
from typing import Any

import click

from pynoise import defaults
from pynoise.files.text import split_words
from pynoise.recognition.recognizer import MAX_NBEST, PAUSE_RANGE


def _parse_words(context: click.Context, option: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"\s*(\d{1,9})\s*(?:[-–]\s*(\d{1,9})\s*)?", text)):
        raise click.BadParameter("write a number such as 4, or a range such as 4-6")
    return int(match[1]), int(match[2] or match[1])


def _check_probability(context: click.Context, option: click.Parameter, value: float) -> float:
    if not 0 <= value <= 1:
        raise click.BadParameter("write a probability from 0 to 1")
    return value


def _parse_same(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    """Map each word to the last of its group. Groups that share a word merge."""
    same: dict[str, str] = {}
    for value in values:
        sides = [split_words(side) for side in value.split("=")]
        if len(sides) < 2 or any(len(side) != 1 for side in sides):
            raise click.BadParameter(f"{value!r} is not single words joined by '='; write it like oh=zero")
        group = [same.get(word, word) for (word,) in sides]
        same = {word: group[-1] if target in group else target for word, target in same.items()}
        same.update(dict.fromkeys(group, group[-1]))
    return same


words_option = click.option(
    "--words", metavar="N|MIN-MAX", callback=_parse_words, help="How many words are said."
)
noise_option = click.option(
    "--noise", multiple=True, metavar="AUDIO", help="A recording of the noise alone.  [default: estimated]"
)
oracle_option = click.option(
    "--oracle", is_flag=True, help="Tell compensations the true condition, from the manifest's columns."
)
model_option = click.option(
    "--model",
    "-m",
    metavar="MODEL",
    help="A model file, english or digits.  [default: english; digits if a compensation is named]",
)
compensation_option = click.option(
    "--compensation",
    "-c",
    multiple=True,
    callback=lambda context, option, specs: specs or None,
    metavar="SPEC",
    help="Repeat to chain.  [default: the model's]",
)
topology_option = click.option(
    "--topology", default=defaults.TOPOLOGY, show_default=True, metavar="SPEC", help="When to change model."
)
grammar_option = click.option(
    "--grammar",
    "-g",
    metavar="FILE",
    help="JSGF, a list of phrases or an OpenFst acceptor.  "
    "[default: any string of the model's own words, which for a bundled model are the digits]",
)
lexicon_option = click.option(
    "--lexicon", metavar="FILE", help="More words, each with its phones or with words that sound the same."
)
pause_option = click.option(
    "--pause",
    type=click.FloatRange(*PAUSE_RANGE),
    default=defaults.PAUSE_SECONDS,
    show_default=True,
    metavar="SECONDS",
    help="The pause that ends an utterance whose sentence is complete.",
)
spot_option = click.option("--spot", is_flag=True, help="Find the grammar's sentences inside other speech.")
reject_option = functools.partial(
    click.option,
    "--reject",
    type=float,
    show_default=True,
    callback=_check_probability,
    metavar="P",
    help="Give no words for a sentence that is believed less than this. 0 turns it off.",
)
nbest_option = click.option(
    "--nbest",
    type=click.IntRange(1, MAX_NBEST),
    default=1,
    metavar="N",
    help="Also give the N best sentences.",
)
channel_option = click.option(
    "--channel",
    type=click.IntRange(0),
    metavar="N",
    help="Use this channel, counted from 0, where the input names none.  [default: a mix of all]",
)
device_option = click.option(
    "--device", metavar="NAME", help="The microphone's name or number.  [default: the system's]"
)
output_option = click.option(
    "--output", "-o", metavar="FILE", help="Write here instead of to standard output."
)
same_option = click.option(
    "--same",
    multiple=True,
    metavar="WORD=WORD",
    callback=_parse_same,
    help="Count words as one, as in oh=zero. May be repeated.",
)


def recognizer_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The arguments of `Recognizer` that suit both files and live audio."""
    method = (model_option, compensation_option, topology_option, noise_option)
    sentences = (grammar_option, lexicon_option, words_option)
    for option in reversed(
        (*method, *sentences, reject_option(default=defaults.REJECT), pause_option, nbest_option)
    ):
        command = option(command)
    return command
