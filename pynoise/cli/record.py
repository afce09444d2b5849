"""`pynoise record`"""

import re
import shlex
from itertools import count
from pathlib import Path

import click

from pynoise.audio import MAX_SAMPLE_RATE, MIN_SAMPLE_RATE
from pynoise.audio.cutting import sounds_in
from pynoise.audio.live import Microphone
from pynoise.audio.writing import write_audio
from pynoise.cli.options import channel_option, device_option
from pynoise.core.arrays import Floats
from pynoise.errors import AudioError
from pynoise.files.text import split_words
from pynoise.training.flaws import flaws_of

_NO_FOLDER_NAME = re.compile(r'^\.|[/\\:*?"|\x00-\x1f]')


def _folder_names(context: click.Context, argument: click.Parameter, words: tuple[str, ...]) -> list[str]:
    """Each word or phrase as `train` will spell it."""
    names = {word: " ".join(split_words(word)) for word in words}
    if bad := [repr(word) for word, name in names.items() if not name or _NO_FOLDER_NAME.search(name)]:
        raise click.BadParameter(f"{', '.join(bad)} cannot name a folder of takes; spell it in letters")
    return list(dict.fromkeys(names.values()))


@click.command("record")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.argument("words", nargs=-1, required=True, metavar="WORD...", callback=_folder_names)
@click.option(
    "--takes", type=click.IntRange(1, 1000), default=3, metavar="N", help="New takes of each.  [default: 3]"
)
@device_option
@click.option(
    "--rate",
    type=click.IntRange(MIN_SAMPLE_RATE, MAX_SAMPLE_RATE),
    metavar="HZ",
    help="Of the microphone.  [default: its own]",
)
@channel_option
def command(
    folder: Path, words: list[str], takes: int, device: str | None, rate: int | None, channel: int | None
) -> None:
    """Record takes of words at the microphone, to train on.

    Say each word when it is asked for; a pause ends the take. Takes are saved as FOLDER/WORD/N.wav, beside
    any that are there. Ctrl-C keeps those that are done.
    """
    microphone = Microphone(device, rate, channel)
    for word in words:
        (folder / word).mkdir(parents=True, exist_ok=True)
    sounds = sounds_in(microphone, microphone.sample_rate)
    click.echo("Stay quiet for a moment.", err=True)
    # Takes of a word that are not said in a row differ more, as they will in use.
    prompts = [(word, take) for take in range(1, takes + 1) for word in words]
    done = 0
    for sound in sounds:
        if sound is not None:
            path = _save(folder / prompts[done][0], sound, microphone.sample_rate)
            flaws = flaws_of(sound, microphone.sample_rate)
            click.echo(path)
            if flaws:
                click.echo(f"Warning: {path} is {' and '.join(flaws)}; check the input level", err=True)
            if (done := done + 1) == len(prompts):
                break
        click.echo('Say "{}" ({} of {}).'.format(*prompts[done], takes), err=True)
    else:
        raise microphone.failure or AudioError("the microphone has stopped")
    click.echo(f"Next: pynoise train {shlex.quote(str(folder))} -o my.model", err=True)


def _save(folder: Path, samples: Floats, sample_rate: int) -> Path:
    """Under the first number that no file there has, with any suffix."""
    taken = {path.stem for path in folder.iterdir()}
    paths = (folder / f"{number}.wav" for number in count(1) if str(number) not in taken)
    while True:
        path = next(paths)
        try:
            path.touch(exist_ok=False)  # another recorder may have come there meanwhile
        except FileExistsError:
            continue
        try:
            write_audio(path, samples, sample_rate)
        except BaseException:
            path.unlink()
            raise
        return path
