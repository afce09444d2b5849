"""Write docs/reference/api.md from the docstrings of the public names.

    python .ci/api_reference.py

A docstring is Markdown, and may end with the sections `Args:`, `Returns:` and `Raises:`. A field or a
constant is documented by a string on the line after it.
"""

import ast
import dataclasses
import importlib
import inspect
import re
import sys
import textwrap
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

PAGE = Path(__file__).parents[1] / "docs" / "reference" / "api.md"
MODULES = ("pynoise", "pynoise.experiments", "pynoise.testing", "pynoise.core")

_HEAD = "# The Python API\n\n<!-- Made from the docstrings by .ci/api_reference.py. Edit those. -->"
_SECTION = re.compile(r"^(Args|Returns|Yields|Raises):\n((?:(?: .*)?(?:\n|$))+)", re.MULTILINE)


class Entry(NamedTuple):
    """One public name, with its fields and methods if it is a class."""

    name: str
    signature: str
    doc: str
    fields: dict[str, str] = {}  # noqa: RUF012
    members: tuple["Entry", ...] = ()


def entries(module: ModuleType) -> Iterator[Entry]:
    """The names in `module.__all__`, in alphabetical order."""
    for name in sorted(module.__all__, key=str.lower):
        value = getattr(module, name)
        if inspect.isclass(value) and value.__module__.startswith("pynoise"):
            yield _class(name, value)
        elif inspect.isroutine(value):
            yield Entry(name, _signature(value), inspect.getdoc(value) or "")
        elif not inspect.ismodule(value):
            yield Entry(name, "", _constant_doc(module, name))


def undocumented() -> list[str]:
    """The public names, methods and properties that lack a docstring."""
    return [
        f"{module}.{entry.name}"
        for module in MODULES
        for top in entries(importlib.import_module(module))
        for entry in (top, *top.members)
        if not entry.doc
    ]


def page() -> str:
    """The whole reference, as Markdown."""
    parts = [_HEAD]
    for module in map(importlib.import_module, MODULES):
        found = list(entries(module))
        parts += [f"## `{module.__name__}`", _markdown(module.__doc__ or "")]
        parts.append(", ".join(f"[`{entry.name}`](#{_anchor(module, entry)})" for entry in found))
        for entry in found:
            parts.append(f"### `{_qualified(module, entry)}`")
            parts += [f"```text\n{_wrapped(entry)}\n```" if entry.signature else "", _markdown(entry.doc)]
            parts.append("\n".join(_item(f"`{name}`", _markdown(doc)) for name, doc in entry.fields.items()))
            parts += [_item(f"**`{m.name}{m.signature}`**", _markdown(m.doc)) for m in entry.members]
    return "\n\n".join(filter(None, parts)) + "\n"


def _class(name: str, cls: type) -> Entry:
    is_compiled = cls.__module__ == "pynoise.core"
    node: Any = None if is_compiled else ast.parse(inspect.getsource(cls)).body[0]
    # Dataclasses and named tuples make up a docstring when they have none, so the source is read.
    doc = inspect.getdoc(cls) if is_compiled else ast.get_docstring(node)
    fields = {} if is_compiled else _attributes(node)
    members = []
    for key, member in sorted(vars(cls).items()) if is_compiled else vars(cls).items():
        if (key.startswith("_") and key != "__call__") or key in fields:
            continue
        member = getattr(cls, key)
        is_call = callable(member) and not inspect.isclass(member)
        text = inspect.getdoc(member) or ""
        members.append(Entry(f"{name}.{key}", _signature(member) if is_call else "", text))
    has_constructor = not (issubclass(cls, BaseException) or getattr(cls, "_is_protocol", False))
    return Entry(name, _signature(cls) if has_constructor else "", doc or "", fields, tuple(members))


def _attributes(node: ast.ClassDef | ast.Module) -> dict[str, str]:
    """The public names that a class, its `__init__` or a module assigns, each with the string after it."""
    found: dict[str, str] = {}
    for statement, following in pairwise([*node.body, None]):
        match statement:
            case ast.FunctionDef(name="__init__", body=body):
                found |= _attributes(ast.Module(body, []))
            case ast.AnnAssign(target=target) | ast.Assign(targets=[target]):
                name, doc = ast.unparse(target), _string(following)
                is_own = isinstance(node, ast.ClassDef) or name.startswith("self.") or doc
                if is_own and re.fullmatch(r"[A-Za-z]\w*", name := name.removeprefix("self.")):
                    found[name] = doc
    return found


def _string(statement: ast.stmt | None) -> str:
    match statement:
        case ast.Expr(value=ast.Constant(value=str(text))):
            return inspect.cleandoc(text)
    return ""


def _constant_doc(module: ModuleType, name: str) -> str:
    """Follow the imports of `name` to where it is assigned."""
    tree = ast.parse(inspect.getsource(module))
    for node in tree.body:
        if isinstance(node, ast.ImportFrom) and name in [alias.name for alias in node.names]:
            return _constant_doc(sys.modules[node.module or ""], name)
    return _attributes(tree).get(name, "")


def _signature(value: Any) -> str:
    """Names and defaults. The types are in the source and the stub, where editors find them."""
    try:
        signature = inspect.signature(value)
    except ValueError:  # a compiled class that only the core can make
        return ""
    parameters = [
        parameter.replace(annotation=parameter.empty, default=_shown(parameter.default))
        for parameter in signature.parameters.values()
        if parameter.name != "self"
    ]
    return str(inspect.Signature(parameters)).replace(", /)", ")").replace("=Ellipsis", "=...")


class _Ellipsis:
    def __repr__(self) -> str:
        return "..."


def _shown(default: object) -> object:
    is_elaborate = inspect.isroutine(default) or dataclasses.is_dataclass(default) or "<" in repr(default)
    return _Ellipsis() if is_elaborate and default is not inspect.Parameter.empty else default


def _markdown(doc: str) -> str:
    def section(match: re.Match[str]) -> str:
        title, body = match[1], textwrap.dedent(match[2]).strip()
        if title in ("Returns", "Yields"):
            return f"*{title}:* {body}\n\n"
        items = (item.partition(": ") for item in re.split(r"\n(?=\S)", body))
        label = "Raises " if title == "Raises" else ""
        lines = (_item(f"{label}`{name}`", " ".join(text.split())) for name, _, text in items)
        return "\n".join(lines) + "\n\n"

    return _SECTION.sub(section, doc).strip()


def _item(label: str, text: str) -> str:
    return f"- {label}: {textwrap.indent(text, '  ').lstrip()}" if text else f"- {label}"


def _wrapped(entry: Entry) -> str:
    return textwrap.fill(entry.name + entry.signature, 100, subsequent_indent="    ", break_on_hyphens=False)


def _qualified(module: ModuleType, entry: Entry) -> str:
    return f"{module.__name__}.{entry.name}"


def _anchor(module: ModuleType, entry: Entry) -> str:
    return _qualified(module, entry).lower().replace(".", "")


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
    if missing := undocumented():
        sys.exit("These names lack a docstring:\n" + "\n".join(missing))
