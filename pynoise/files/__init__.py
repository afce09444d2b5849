"""Reading text as people save it, and writing files safely."""

from pynoise.files.paths import StrPath, atomic_write, safe_filename

__all__ = ["StrPath", "atomic_write", "safe_filename"]
