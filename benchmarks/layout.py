"""Where things are in the folder that build.py fills and run.py reads."""

from dataclasses import dataclass
from pathlib import Path

COFFEE = Path(__file__).parents[1] / "examples" / "data" / "coffee.jsgf"
SEEN = ("babble", "street", "machine", "rotor")
"""The kinds of noise in `train-multi`."""
UNSEEN = ("cafe", "railway", "kitchen", "rain")


@dataclass(frozen=True)
class Layout:
    root: Path

    @property
    def data(self) -> Path:
        """AN4, FSDD, lone digits of Speech Commands, noise and music."""
        return self.root / "data"

    @property
    def corpora(self) -> Path:
        """The larger corpora."""
        return self.root / "corpora"

    @property
    def digits(self) -> Path:
        """AN4's digit strings in noise, at 8 kHz."""
        return self.root / "digits"

    @property
    def field(self) -> Path:
        """The sets that stand for real use, at 16 kHz: `dev` to tune on, and `test` to report."""
        return self.root / "field"

    @property
    def models(self) -> Path:
        """The models that run.py has trained."""
        return self.root / "models"
