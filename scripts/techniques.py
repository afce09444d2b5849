"""Measure what each part of the default recipe is worth, by training without it.

python scripts/techniques.py TRAIN TEST
"""

import sys

import pynoise
from pynoise import Recipe
from pynoise.experiments import Method, evaluate, summary

RECIPES = {
    "no noise-adaptive training": Recipe(fit=False),
    "no added noise": Recipe(in_noise=False),
    "no changes of speed": Recipe(speeds=(1.0,), copy_speeds=(1.0, 1.0)),
    "no skips": Recipe(skip=None),
}
COMPENSATIONS = {
    "no phase factor": "vts:phase=0",
    "no re-estimation": "vts:passes=0",
    "one pass": "vts:passes=1",
    "no quiet Gaussian": "vts:quiet_weight=0",
}


def main(train: str, test: str) -> None:
    """Print each variant's errors on the corpus `test`, and their change from the default's."""
    banks = {"default": pynoise.train(train)}
    banks |= {name: pynoise.train(train, compensation=spec) for name, spec in COMPENSATIONS.items()}
    banks |= {name: pynoise.train(train, recipe=recipe) for name, recipe in RECIPES.items()}
    evaluation = evaluate(test, [Method(name, model=bank) for name, bank in banks.items()], reject=0)
    print(summary.breakdowns(evaluation)[0].markdown(), summary.overview(evaluation).markdown(), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
