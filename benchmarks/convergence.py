"""Plots the convergence experiments, and each search method's error against its time on a folder of photos."""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes

from benchmarks import decay
from benchmarks.cases import photos_in, read_rgb
from guided_fill.patchmatch import nearest_patches
from guided_fill.patchmatch.convergence import all_energies
from guided_fill.patchmatch.methods import METHODS

RUNS = 4000
ITERATIONS = (1, 2, 3, 5, 10, 20)
Pair = tuple[np.ndarray, np.ndarray]


def crop_pairs(photos: list[Path]) -> list[Pair]:
    """A 64 px query and a 96 px database, from random places of each photo at full and at quarter size."""
    rng, pairs = np.random.default_rng(0), []
    for photo in map(read_rgb, photos):
        for picture in (photo, cv2.resize(photo, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)):
            y, x, v, u = rng.integers(np.array(picture.shape[:2] * 2) - 96)
            pairs.append((picture[y : y + 64, x : x + 64].copy(), picture[v : v + 96, u : u + 96].copy()))
    return pairs


def plot_decays(axes: Axes, title: str, decays: dict[str, decay.Decay]) -> None:
    for name, (measured, bound) in decays.items():
        (line,) = axes.semilogy(bound, label=f"{name}, bound")
        axes.semilogy(np.where(measured > 0, measured, np.nan), "o", color=line.get_color(), label=f"{name}, measured")
    axes.set(title=title, xlabel="iteration", ylabel="P(U ≥ ε)", ylim=(1 / RUNS, 1.2))
    axes.legend(fontsize=8)


def plot_error_against_time(axes: Axes, pairs: list[Pair]) -> None:
    started = time.perf_counter()
    exact = np.array([all_energies(*pair, 7).min((1, 2)).mean() for pair in pairs])
    print(f"exact search: {1000 * (time.perf_counter() - started) / len(pairs):.0f} ms")
    print("method      iterations      ms  mean excess  worst excess")
    for method in METHODS:
        nearest_patches(*pairs[0], method=method)
        points = []
        for iterations in ITERATIONS:
            started = time.perf_counter()
            found = [nearest_patches(*pair, method=method, iterations=iterations).distances.mean() for pair in pairs]
            milliseconds, excess = 1000 * (time.perf_counter() - started) / len(pairs), (found - exact) / (exact + 1)
            print(f"{method:12}{iterations:10}{milliseconds:8.1f}{excess.mean():13.1%}{excess.max():14.1%}")
            points.append((milliseconds, 100 * excess.mean()))
        axes.loglog(*zip(*points, strict=True), "o-", label=method)
    axes.set(title="Error against time", xlabel="milliseconds", ylabel="% over the exact mean distance")
    axes.legend(fontsize=8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=Path("convergence.png"))
    options = parser.parse_args()
    pairs = crop_pairs(photos_in(options.photos))
    figure, axes = pyplot.subplots(2, 2, figsize=(10, 7), layout="constrained")

    picture = max((database for _, database in pairs), key=lambda crop: cv2.Laplacian(crop, cv2.CV_32F).std())
    query, database = picture[:12, :12], picture[16:56, 16:56]
    for panel, method in zip(axes[0], ("patchmatch", "csh"), strict=True):
        decays = decay.on_a_photo(query, database, method, [27, 63], 12, RUNS)
        plot_decays(panel, f"{method} on a photo", dict(zip(("middle patch", "corner patch"), decays, strict=True)))
    on_noise, factor = decay.on_noise(12, 24, 30, RUNS)
    plot_decays(axes[1, 0], "uniform search on noise", {"last patch": on_noise})
    axes[1, 0].semilogy(factor ** np.arange(len(on_noise.bound)), "k:", label="(1 - 1/p)^(qn)")
    axes[1, 0].legend(fontsize=8)
    plot_error_against_time(axes[1, 1], pairs)
    figure.savefig(options.output, dpi=90)


if __name__ == "__main__":
    main()
