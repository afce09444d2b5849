"""From a path as it is written to the absolute path of the same file."""

# pathlib costs more for each row than the rest of reading it.
# ruff: noqa: PTH109, PTH110, PTH111, PTH118

import os
import re
import unicodedata

# The part of a path up to its last "..", if that follows a name, and the rest.
_UP_FROM_A_NAME = re.compile(r"([./\\]*+.+[/\\]\.\.)(?:[/\\]+|\Z)(.*)", re.DOTALL)


def absolute(path: str, folder: str | None = None) -> str:
    """`path` from `folder`, which is free of links, or from the working directory.

    As in the shell, `link/..` is the parent of the link's target. Other links stay as they are written.
    """
    folder = folder or ("" if os.path.isabs(path) else os.getcwd())  # noqa: PTH117
    if ".." in path and (parts := _UP_FROM_A_NAME.match(path)):
        folder, path = os.path.realpath(os.path.join(folder, parts[1])), parts[2]
    return os.path.normpath(os.path.join(folder, path))


def locate_audio(written: str, folder: str) -> str:
    """As `absolute`, for a path that may have been written on another system."""
    path = absolute(written, folder)
    if (written.isascii() and "\\" not in written and written[0] != "~") or os.path.exists(path):
        return path
    written = os.path.expanduser(written.replace("\\", "/"))
    # macOS decomposes the accents in file names, and other systems tell the two forms apart.
    forms = (written, unicodedata.normalize("NFC", written), unicodedata.normalize("NFD", written))
    paths = [absolute(form, folder) for form in forms]
    return next(filter(os.path.exists, paths), paths[0])
