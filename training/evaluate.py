"""The paper's Table 4 for the curator, on holes in photos that it never saw."""

import argparse
from pathlib import Path

import numpy as np

from guided_fill.curation import NETWORK, preference_matrix
from guided_fill.curation.crop import Crops
from guided_fill.guides import COMBINATIONS
from guided_fill.models import open_session
from training.examples import make_examples
from training.labels import CLEAR_MARGIN, gaps, main_error, pair_labels, photo_of


def interval(above: np.ndarray, photos: np.ndarray, below: np.ndarray | None = None) -> str:
    """A mean, or a ratio of two, with its 95% interval. Photos are resampled, since one photo's holes are alike."""
    index = np.unique(photos, return_inverse=True)[1]
    above, below = np.bincount(index, above), np.bincount(index, below)
    draws = np.random.default_rng(0).integers(len(above), size=(4000, len(above)))
    low, high = np.percentile(above[draws].sum(1) / below[draws].sum(1), [2.5, 97.5])
    return f"{above.sum() / below.sum():.3f} ({low:.3f} to {high:.3f})"


def report(scores: np.ndarray, match_costs: np.ndarray, verdicts: np.ndarray, photos: np.ndarray) -> None:
    errors, holes, preferences = main_error(scores), np.arange(len(scores)), preference_matrix(verdicts)
    ranks, fixed = np.argsort(-preferences.mean(2), axis=1), errors.mean(0).argmin()
    picks = {
        f"Best fixed combination ({', '.join(COMBINATIONS[fixed]) or 'none'})": np.full(len(holes), fixed),
        "Lowest match cost": match_costs.argmin(1),
        "Curator": ranks[:, 0],
        "Best in hindsight": errors.argmin(1),
    }
    print("| Pick | layout | texture | detail | error |\n|---|---|---|---|---|")
    print("| Random |", *(f"{figure:.3f} |" for figure in scores.mean((0, 1))[:3]), "1 |")
    for name, pick in picks.items():
        figures = (f"{figure:.3f} |" for figure in scores[holes, pick].mean(0)[:3])
        print(f"| {name} |", *figures, interval(errors[holes, pick], photos), "|")

    first, fifth, ours = scores[holes, ranks[:, 0], :3], scores[holes, ranks[:, 4], :3], errors[holes, ranks[:, 0]]
    print("Share of the way from random to best:", interval(1 - ours, photos, 1 - errors.min(1)))
    print("First pick over fifth:", interval((first / fifth).mean(1), photos))
    for name in list(picks)[:2]:
        print(f"Curator minus {name.lower()}:", interval(ours - errors[holes, picks[name]], photos))
    others, clear = ~np.eye(scores.shape[1], dtype=bool), np.abs(gaps(scores)) > CLEAR_MARGIN
    print(
        "Pair accuracy, three classes:",
        interval((verdicts.argmax(3) == pair_labels(scores))[:, others].mean(1), photos),
    )
    right = clear & (np.sign(preferences) == -np.sign(gaps(scores)))
    print("Right way round on clear pairs:", interval(right.sum((1, 2)), photos, clear.sum((1, 2))))


def main() -> None:
    parser = argparse.ArgumentParser("python -m training.evaluate", description=__doc__)
    parser.add_argument("photos", type=Path, help="one with a NAME.mask.png keeps that hole, and varies the seed")
    parser.add_argument("work", type=Path, help="a folder for the examples")
    parser.add_argument("--holes", type=int, default=270)
    parser.add_argument("--network", type=Path, default=NETWORK)
    options = parser.parse_args()

    make_examples(options.photos, options.work, options.holes, for_testing=True)
    session, rows = open_session(options.network), []
    for path in sorted(options.work.glob("*.npz")):
        example = np.load(path)
        verdicts = session.run(None, {name: example[name] for name in Crops._fields})[0]
        rows.append((example["followed"], example["scores"], example["match_costs"], verdicts, photo_of(path)))
    followed, *columns = map(np.array, zip(*rows, strict=True))
    parts = {"All": followed | True, "Built-in coarse fill": ~followed, "Another coarse fill": followed}
    for title, chosen in parts.items():
        if chosen.any() and (title == "All" or not chosen.all()):
            print(f"\n{title}: {chosen.sum()} holes")
            report(*(column[chosen] for column in columns))


if __name__ == "__main__":
    main()
