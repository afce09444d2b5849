"""`pynoise listen`"""

import io
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from pynoise.audio import MAX_SAMPLE_RATE, MIN_SAMPLE_RATE
from pynoise.audio.live import LiveAudio, Microphone, Pipe
from pynoise.cli import options
from pynoise.cli.rows import rejection_line, vocabulary_note
from pynoise.recognition.recognizer import Recognizer
from pynoise.results.formats import json_line

_CLEAR_LINE = "\r\x1b[K"


@click.command("listen")
@click.option(
    "--microphone", is_flag=True, help="Use the microphone even if standard input is not a terminal."
)
@options.device_option
@click.option(
    "--rate",
    type=click.IntRange(MIN_SAMPLE_RATE, MAX_SAMPLE_RATE),
    metavar="HZ",
    help="Of raw samples, or of the microphone.",
)
@options.channel_option
@options.recognizer_options
@options.spot_option
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "jsonl"]),
    help="jsonl adds times, tags and partial results.  [default: text]",
)
def command(
    microphone: bool,
    device: str | None,
    rate: int | None,
    channel: int | None,
    spot: bool,
    form: str | None,
    **settings: Any,
) -> None:
    """Recognise live audio, and write a line as each utterance ends.

    The audio is a file or raw 16-bit mono samples on standard input, or else comes from the microphone.
    Ctrl-C first finishes the pending utterance.
    """
    if settings["nbest"] > 1 and form == "text":
        raise click.UsageError("text has no place for alternatives; use --format jsonl with --nbest")
    as_json = form == "jsonl" or settings["nbest"] > 1
    recognizer = Recognizer(**settings)
    audio: LiveAudio
    if microphone or device or sys.stdin.isatty():
        audio = Microphone(device, rate, channel)
    else:
        # Unbuffered, because Python cannot exit while a thread waits on a buffered file.
        pipe = io.FileIO(sys.stdin.fileno(), closefd=False)
        pipe.name = "standard input"
        audio = Pipe(pipe, rate, channel)
    on_terminal = sys.stderr.isatty()
    note = vocabulary_note(settings["grammar"], recognizer.bank.vocabulary)
    with _finishing_on_signal(audio):
        if isinstance(audio, Microphone):
            click.echo("Listening. Ctrl-C stops.", err=True)
        for result in recognizer.stream(audio, audio.sample_rate, partial=as_json or on_terminal, spot=spot):
            if as_json:
                click.echo(json_line(result, final=result.final), nl=False)
                continue
            if on_terminal:
                click.echo(_CLEAR_LINE + ("" if result.final else result.text), nl=False, err=True)
            for rejection in result.rejections:
                click.echo(rejection_line(rejection), err=True)
            if result.rejections and note:
                click.echo(note, err=True)
                note = ""
            if result.final and result.words:
                click.echo(result.text)
    if audio.failure:
        raise audio.failure


@contextmanager
def _finishing_on_signal(audio: LiveAudio) -> Iterator[None]:
    """Let Ctrl-C or SIGTERM end the audio, and take effect after the block. A second one acts at once."""
    numbers = (signal.SIGINT, signal.SIGTERM)
    usual = {number: handler for number in numbers if (handler := signal.getsignal(number)) != signal.SIG_IGN}
    received = []

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def finish(number: int, frame: object) -> None:
        received.append(number)
        restore()
        audio.stop()

    for number in usual:
        signal.signal(number, finish)
    try:
        yield
    finally:
        restore()
    if received:
        signal.raise_signal(received[0])
