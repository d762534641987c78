"""Rebuild the curator from a folder of photos. Run it again to resume."""

import argparse
from pathlib import Path

import torch

from guided_fill.curation import NETWORK
from training.examples import make_examples
from training.export import export
from training.fit import fit, preference_loss, realism_loss
from training.labels import split
from training.network import Curator


def main() -> None:
    parser = argparse.ArgumentParser("python -m training", description=__doc__)
    parser.add_argument("photos", type=Path, help="photos of at least 512 px; larger ones get more holes")
    parser.add_argument("work", type=Path, help="a folder for the examples and the checkpoints")
    parser.add_argument("-o", "--output", type=Path, default=NETWORK, help="by default, the file that ships")
    parser.add_argument("--holes", type=int, default=1700)
    parser.add_argument("--epochs", type=int, default=4, help="of training on pairs")
    parser.add_argument("--no-pretraining", action="store_true", help="skip real against filled")
    options = parser.parse_args()

    make_examples(options.photos, options.work / "examples", options.holes)
    training, validation = split(options.work / "examples")
    if not training:
        raise SystemExit("At least two photos are needed: one to train on and one to validate with.")
    torch.manual_seed(0)
    network = Curator()
    if not options.no_pretraining:
        fit(network, realism_loss, training, [], 2, options.work / "realism.pt")
    name = "pairs-only.pt" if options.no_pretraining else "pairs.pt"
    fit(network, preference_loss, training, validation, options.epochs, options.work / name)
    gap = export(network, validation[:28], options.output)
    print(f"Wrote {options.output}. Its chances are within {gap:.0e} of the trained network's.")


if __name__ == "__main__":
    main()
