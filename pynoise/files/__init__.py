"""Reading text as people save it, and writing files safely."""

from pynoise.files.paths import StrPath, announce_input, atomic_write, input_guard, safe_filename

__all__ = ["StrPath", "announce_input", "atomic_write", "input_guard", "safe_filename"]
