import asyncio
import contextlib
import functools
import runpy
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient
from wyoming.error import Error
from wyoming.info import Describe, Info

import pynoise
from pynoise.audio import resample
from pynoise.grammar.numerals import readings

EXAMPLES = Path(__file__).parents[2] / "examples"
DATA = EXAMPLES / "data"
LIGHTS = "turn on the kitchen light"


def test_the_application_obeys_commands_and_nothing_else():
    command = [sys.executable, EXAMPLES / "voice_commands.py", DATA / "home.ogg"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert done.stdout.splitlines() == ["lights on: kitchen", "(not a command)", "timer: 1500 seconds"]


def test_the_application_knows_every_number_of_its_grammar():
    application = runpy.run_path(str(EXAMPLES / "voice_commands.py"))
    numerals = [word for word in pynoise.read_grammar(application["GRAMMAR"]).words if word.isdigit()]
    assert application["MINUTES"] == {" ".join(way): int(n) for n in numerals for way in readings(n)}


@functools.cache
def server():
    return runpy.run_path(str(EXAMPLES / "wyoming_server.py"))


def talk_to_server(*conversations):
    """Start the server on a free port, hold the conversations at once, and give what each returns."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]

    async def hold(conversation):
        client = AsyncTcpClient("127.0.0.1", port)
        while True:
            with contextlib.suppress(ConnectionRefusedError):
                await client.connect()
                break
            await asyncio.sleep(0.01)
        try:
            return await conversation(client)
        finally:
            await client.disconnect()

    async def main():
        options = server()["parse_arguments"](["--grammar", str(DATA / "home.jsgf"), "--port", str(port)])
        serving = asyncio.create_task(server()["serve"](options))
        try:
            return await asyncio.wait_for(asyncio.gather(*map(hold, conversations)), 120)
        finally:
            serving.cancel()

    return asyncio.run(main())


async def transcribe(client, name, rate=16000, channels=1):
    samples = resample(*pynoise.read_audio(DATA / name), rate) if name else np.zeros(0)
    audio = np.repeat(samples * 32767, channels).astype("<i2").tobytes()
    await client.write_event(Transcribe(language="en").event())
    await client.write_event(AudioStart(rate, 2, channels).event())
    for start in range(0, len(audio), 2048):
        await client.write_event(AudioChunk(rate, 2, channels, audio[start : start + 2048]).event())
        await asyncio.sleep(0)  # lets the other clients' chunks come between
    await client.write_event(AudioStop().event())
    return Transcript.from_event(await client.read_event()).text


def test_the_server_listens_on_loopback_by_default():
    assert server()["parse_arguments"]([]).host == "127.0.0.1"


def test_a_connection_serves_one_request_after_another():
    async def conversation(client):
        await client.write_event(Describe().event())
        (program,) = Info.from_event(await client.read_event()).asr
        texts = [await transcribe(client, name) for name in ("lights.ogg", "chat.ogg", None, "lights.ogg")]
        return program.models[0].languages, texts

    assert talk_to_server(conversation) == [(["en"], [LIGHTS, "", "", LIGHTS])]


def test_clients_at_once_each_get_their_own_words():
    assert talk_to_server(
        lambda client: transcribe(client, "lights.ogg", rate=44100, channels=2),
        lambda client: transcribe(client, "chat.ogg"),
        lambda client: transcribe(client, "home.ogg"),
    ) == [LIGHTS, "", f"{LIGHTS} set a timer for twenty five minutes"]


def test_audio_that_cannot_be_used_gets_an_error_and_others_are_still_served():
    async def too_narrow(client):
        await client.write_event(AudioChunk(4000, 2, 1, bytes(800)).event())
        return Error.from_event(await client.read_event()).code

    assert talk_to_server(too_narrow, lambda client: transcribe(client, "lights.ogg")) == [
        "AudioError",
        LIGHTS,
    ]
