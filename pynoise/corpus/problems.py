"""Collecting a corpus's faults, so that they can be mended in one go."""

from pynoise.errors import CorpusError

MAX_LISTED = 20


class Problems:
    """Keeps the first few messages of each kind, so that a common fault cannot hide a rare one."""

    def __init__(self) -> None:
        self._listed: dict[str, list[str]] = {}
        self.count = 0

    def add(self, kind: str, message: str) -> None:
        self.count += 1
        listed = self._listed.setdefault(kind, [])
        if len(listed) < MAX_LISTED:
            listed.append(message)

    def include(self, other: "Problems") -> None:
        count = self.count + other.count
        for kind, messages in other._listed.items():
            for message in messages:
                self.add(kind, message)
        self.count = count

    def add_duplicate(self, name: str, place: str, first_place: str) -> None:
        self.add("id", f"{place}: duplicate id {name!r}, first used at {first_place}; rename or remove one")

    def raise_if_any(self) -> None:
        lines = [message for listed in self._listed.values() for message in listed]
        if self.count == 1:
            raise CorpusError(lines[0])
        if self.count > len(lines):
            lines.append(f"and {self.count - len(lines)} more")
        if lines:
            raise CorpusError("\n  ".join([f"{self.count} problems:", *lines]))
