"""Draws a network in Graphviz's DOT."""

from pynoise.grammar.network import Network

# Graphviz reads backslash sequences and HTML entities even inside quotes.
_ESCAPES = {**dict.fromkeys(range(32), " "), **str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})}


def to_dot(network: Network) -> str:
    """Starts are bold, finals have two rings, and arcs read `word {tag} / log weight`."""
    lines = ["rankdir=LR", "node [shape=circle]"]
    for node in sorted({*network.starts, *network.finals}):
        label, looks = str(node), ""
        if node in network.starts:
            label += _weight(network.starts[node], " start ")
            looks += ", style=bold"
        if node in network.finals:
            label += _weight(network.finals[node], " / ")
            looks += ", shape=doublecircle"
        lines.append(f'{node} [label="{label}"{looks}]')
    for source, target, word, weight, _, tag in network.arcs:
        label = (
            ("ε" if word is None else word) + ("" if tag is None else f" {{{tag}}}") + _weight(weight, " / ")
        )
        looks = ", style=dashed" if word is None else ""
        lines.append(f'{source} -> {target} [label="{label.translate(_ESCAPES)}"{looks}]')
    return "digraph grammar {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def _weight(weight: float, prefix: str) -> str:
    return f"{prefix}{weight:.3g}" if weight else ""
