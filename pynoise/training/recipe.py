"""Every choice that training makes, by name."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Budget:
    """An amount of speech that grows with the corpus: `times` its frames, from `least` to `most` frames."""

    times: float
    most: int
    least: int = 0

    def __post_init__(self) -> None:
        if not (0 < self.times < math.inf and 0 <= self.least <= self.most and self.most > 0):
            raise ValueError("a budget's times and most must be positive, and its least from 0 to most")

    def frames(self, corpus_frames: int) -> int:
        """The amount, in frames, for a corpus of `corpus_frames`."""
        return min(max(self.least, round(self.times * corpus_frames)), self.most)


@dataclass(frozen=True)
class Recipe:
    """How `train` goes about it. `Recipe()` is the default, and `Recipe.plain()` is `--plain`.

    Raises `ValueError` for a value that makes no sense.
    """

    gaussians: int = 6
    """Gaussians a state, unless `train` is given a number. More gain little under compensation."""
    seconds_per_state: float = 0.021
    """A whole word gets one state for so much of its median length, unless `train` is given a number."""
    state_range: tuple[int, int] = (4, 24)
    """The fewest and the most states that a word gets in that way."""
    phone_states: int = 3
    """With a lexicon, the states of each phone, unless `train` is given a number."""
    context_frames: int = 100
    """The frames that a phone's first or last state needs beside one neighbour, to be a state of its own."""
    skip: float | None = 1e-3
    """The chance of skipping a state, set after training, for fast talkers. None leaves skips shut.

    Learned chances are higher, and let short words be heard in any noise.
    """

    speeds: tuple[float, ...] = (0.9, 1.0, 1.1)
    """Each recording is played at these speeds. A faster voice is also higher, like another talker's."""
    filler: Budget | None = Budget(1 / 3, least=1000, most=30_000)
    """The speech that also trains the filler, a model of any speech. None trains it only on `<unk>`."""

    in_noise: bool = True
    """Whether the Gaussians and the word penalty meet noisy copies. If not, only a `fit` that asks does."""
    noisy_copies: Budget = Budget(3, most=130_000)
    """How much noisy speech is made, in whole copies of the corpus, and at least one."""
    snrs: tuple[float, ...] = tuple(range(-4, 13))
    """Each noisy copy draws its SNR from these, in dB. Light noise teaches little that clean speech lacks."""
    copy_speeds: tuple[float, float] = (0.88, 1.12)
    """Each noisy copy draws its speed from this range."""

    default_compensation: bool = True
    """Whether the model is trained for the default compensation when none is named."""
    fit: bool = True
    """Whether each compensation's `fit` is called. For VTS that is noise-adaptive training."""

    penalty_speech: Budget = Budget(1, most=40_000)
    """The speech that is decoded to choose the word penalty."""
    rejection: bool = True
    """Whether the model learns to reject other speech and sounds, from speakers who are held out."""
    calibration_speech: Budget = Budget(1, most=200_000)
    """The noisy speech that is decoded to calibrate confidence and rejection."""
    search_work: int = 100_000_000
    """Each of the last two is cut to so many frames × states, or a large vocabulary would cost its square."""

    def __post_init__(self) -> None:
        fewest, most = self.state_range
        slowest, fastest = self.copy_speeds
        rules = {
            "gaussians, seconds_per_state, phone_states and search_work must be positive": all(
                value > 0
                for value in (self.gaussians, self.seconds_per_state, self.phone_states, self.search_work)
            ),
            "state_range must rise from at least 1": 1 <= fewest <= most,
            "skip must be above 0 and under 0.05": self.skip is None or 0 < self.skip < 0.05,
            "speeds must list numbers from 0.5 to 2": bool(self.speeds)
            and all(0.5 <= speed <= 2 for speed in self.speeds),
            "copy_speeds must rise within 0.5 to 2": 0.5 <= slowest <= fastest <= 2,
            "snrs must list numbers within ±100 dB": bool(self.snrs)
            and all(abs(snr) <= 100 for snr in self.snrs),
        }
        if broken := [rule for rule, holds in rules.items() if not holds]:
            raise ValueError("; ".join(broken))

    @classmethod
    def plain(cls) -> "Recipe":
        """Baum-Welch on exactly the data given, as in the papers. The model rejects nothing."""
        return cls(
            gaussians=8,
            skip=None,
            speeds=(1.0,),
            filler=None,
            in_noise=False,
            default_compensation=False,
            rejection=False,
            calibration_speech=Budget(1, most=20_000),
        )
