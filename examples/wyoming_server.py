"""A speech-to-text server for Home Assistant, which speaks the Wyoming protocol.

    pip install wyoming
    python examples/wyoming_server.py --grammar examples/data/home.jsgf

Speech that is no sentence of the grammar gives an empty transcript. The protocol has no authentication or
encryption, so the server listens on loopback unless --host names another address.
"""

import argparse
import asyncio
import functools
import sys
from importlib.metadata import version

from wyoming.asr import Transcript
from wyoming.audio import AudioChunk, AudioChunkConverter, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.event import Event
from wyoming.info import AsrModel, AsrProgram, Attribution, Describe, Info
from wyoming.server import AsyncEventHandler, AsyncTcpServer

import pynoise


class Handler(AsyncEventHandler):
    """One client. All clients share the recogniser and one thread, and each request has its own session."""

    def __init__(
        self,
        recognizer: pynoise.Recognizer,
        info: Info,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        super().__init__(reader, writer)
        self._recognizer, self._info = recognizer, info
        self._to_mono = AudioChunkConverter(width=2, channels=1)
        self._session: pynoise.Session | None = None
        self._results: list[pynoise.Result] = []

    async def handle_event(self, event: Event) -> bool:
        """Answer one event. False closes the connection."""
        try:
            if Describe.is_type(event.type):
                await self.write_event(self._info.event())
            elif AudioStart.is_type(event.type):
                self._session, self._results = None, []
            elif AudioChunk.is_type(event.type):
                self._hear(AudioChunk.from_event(event))
            elif AudioStop.is_type(event.type):
                await self.write_event(Transcript(self._finish()).event())
        except (pynoise.PynoiseError, ValueError) as error:
            await self.write_event(Error(str(error), type(error).__name__).event())
            return False
        return True

    def _hear(self, chunk: AudioChunk) -> None:
        self._session = self._session or self._recognizer.session(chunk.rate, partial=False)
        self._results += self._session.feed(self._to_mono.convert(chunk).audio)

    def _finish(self) -> str:
        results = self._results + (self._session.finish() if self._session else [])
        self._session, self._results = None, []
        return " ".join(result.text for result in results if result.words)


def describe(model: str, language: str) -> Info:
    """What Home Assistant shows of the service."""
    maker, release = Attribution("pynoise", url=""), version("pynoise-asr")
    models = [AsrModel(model, maker, True, model, release, [language])]
    return Info(asr=[AsrProgram("pynoise", maker, True, "Commands and digits in noise", release, models)])


def parse_arguments(words: list[str] | None = None) -> argparse.Namespace:
    """The options in `words`, or on the command line."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("--grammar", metavar="FILE", help="the sentences to listen for (default: the model's words)")
    add("--lexicon", metavar="FILE", help="pronunciations of more words")
    add("--model", default="english", help="a model file, english or digits (default: %(default)s)")
    add("--language", default="en", help="the language to announce (default: %(default)s)")
    add("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    add("--port", type=int, default=10300, help="(default: %(default)s)")
    return parser.parse_args(words)


async def serve(options: argparse.Namespace) -> None:
    """Answer clients until cancelled, or until SIGTERM."""
    recognizer = pynoise.Recognizer(options.model, grammar=options.grammar, lexicon=options.lexicon)
    handler = functools.partial(Handler, recognizer, describe(options.model, options.language))
    print(f"Serving on tcp://{options.host}:{options.port}", file=sys.stderr)
    await AsyncTcpServer(options.host, options.port).run(handler)


if __name__ == "__main__":
    try:
        asyncio.run(serve(parse_arguments()))
    except (pynoise.PynoiseError, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        pass
