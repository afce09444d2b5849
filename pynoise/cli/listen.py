"""`pynoise listen`"""

import sys
from io import BufferedIOBase
from typing import Any, cast

import click

from pynoise.audio import MAX_SAMPLE_RATE, MIN_SAMPLE_RATE, live
from pynoise.cli import options
from pynoise.recognition.recognizer import Recognizer
from pynoise.results.formats import json_line

_CLEAR_LINE = "\r\x1b[K"


@click.command("listen")
@click.option(
    "--microphone", is_flag=True, help="Use the microphone even if standard input is not a terminal."
)
@click.option("--device", metavar="NAME", help="The microphone's name or number.  [default: the system's]")
@click.option(
    "--rate",
    type=click.IntRange(MIN_SAMPLE_RATE, MAX_SAMPLE_RATE),
    metavar="HZ",
    help="Of raw samples, or of the microphone.",
)
@options.recognizer_options
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "jsonl"]),
    help="jsonl adds times, tags and partial results.  [default: text]",
)
def command(
    microphone: bool, device: str | None, rate: int | None, form: str | None, **settings: Any
) -> None:
    """Recognise live audio, and write a line as each utterance ends.

    The audio is WAV or raw 16-bit mono samples on standard input, or else comes from the microphone.
    """
    if settings["nbest"] > 1 and form == "text":
        raise click.UsageError("text has no place for alternatives; use --format jsonl with --nbest")
    as_json = form == "jsonl" or settings["nbest"] > 1
    recognizer = Recognizer(**settings)
    if microphone or device or sys.stdin.isatty():
        chunks, rate = live.from_microphone(device, rate)
        click.echo("Listening. Ctrl-C stops.", err=True)
    else:
        chunks, rate = live.from_pipe(cast(BufferedIOBase, sys.stdin.buffer), rate)
    on_terminal = sys.stderr.isatty()
    for result in recognizer.stream(chunks, rate, partial=as_json or on_terminal):
        if as_json:
            click.echo(json_line(result, final=result.final), nl=False)
            continue
        if on_terminal:
            click.echo(_CLEAR_LINE + ("" if result.final else result.text), nl=False, err=True)
        if result.final:
            click.echo(result.text)
