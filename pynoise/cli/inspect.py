"""`pynoise inspect`"""

import click
import msgspec

from pynoise import defaults
from pynoise.cli.options import words_option
from pynoise.grammar import is_grammar, read_grammar, to_dot
from pynoise.grammar.network import Network
from pynoise.model import Bank


@click.command("inspect")
@click.argument("file", required=False)
@click.option("--grammar", metavar="FILE[#RULE]", help="Draw this grammar as DOT.")
@words_option
@click.option("--json", "as_json", is_flag=True, help="Describe the model as JSON.")
def command(file: str | None, grammar: str | None, words: tuple[int, int] | None, as_json: bool) -> None:
    """Describe a model, or draw a grammar as DOT.

    FILE is either; the default is the bundled English model. With a model, --words draws its loop of words.
    """
    if grammar is None and file is not None and is_grammar(file):
        file, grammar = None, file
    if grammar is not None and file is not None:
        raise click.UsageError("give FILE or --grammar, not both")
    if grammar is None and words is None:
        _describe(Bank.load(file or defaults.MODEL), as_json)
        return
    if as_json:
        raise click.UsageError("a grammar is drawn as DOT; leave out --json")
    if grammar is None:
        network = Network.loop(Bank.load(file or defaults.MODEL).vocabulary)
    else:
        network = read_grammar(grammar)
    click.echo(to_dot(network.with_length(*words) if words else network), nl=False)


def _describe(bank: Bank, as_json: bool) -> None:
    judge = bank.settings.judge
    abilities = {
        "confidence": judge is not None,
        "rejection": bool(judge and judge.rejects),
    }
    states = {word: len(bank.lexicon.chains(word)[0]) for word in bank.vocabulary}
    if as_json:
        members = [
            {
                "condition": member.condition,
                "gaussians": len(member.mixtures),
                "speech_level": member.speech_level,
            }
            for member in bank.models
        ]
        facts = {"sample_rate": bank.sample_rate, "front_end": bank.analysis.spec, "states": states}
        settings = {name: value for name, value in vars(bank.settings).items() if name != "judge"}
        click.echo(msgspec.json.encode(facts | settings | abilities | {"models": members}))
        return
    lines = [
        ("sample rate", f"{bank.sample_rate} Hz"),
        ("front end", bank.analysis.spec),
        ("compensation", " then ".join(bank.settings.compensation) or "nothing"),
        ("word penalty", f"{bank.settings.word_penalty:g}"),
        *((name, "yes" if able else "no") for name, able in abilities.items()),
        ("words (states)", ", ".join(f"{word} ({count})" for word, count in states.items())),
    ]
    if bank.lexicon.dictionary:
        lines.append(("dictionary", f"{len(bank.lexicon.dictionary):,} words"))
        lines.append(("phones", " ".join(bank.lexicon.dictionary.phones)))
    for member in bank.models:
        summary = f"{len(member.mixtures)} Gaussians, speech at {member.speech_level:.1f} dBFS"
        lines.append((f"model {member.condition.name}", summary))
    width = max(len(label) for label, _ in lines)
    click.echo("\n".join(f"{label:{width}}  {value}" for label, value in lines))
