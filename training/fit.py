"""The paper's two steps (section 4.3): real against filled, then preferences between pairs."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from tqdm import tqdm

from guided_fill.atomic import replacing
from guided_fill.curation import preference_matrix
from guided_fill.curation.crop import Crops
from training.augmentation import Example, augmented
from training.labels import error, pair_labels
from training.network import Curator

Loss = Callable[[Curator, Example], Tensor]
_HOLES_PER_STEP = 4
_BACKBONE_RATE, _HEAD_RATE = 6e-5, 2e-3
_HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()


def inputs_of(example: Example) -> list[Tensor]:
    return [torch.from_numpy(example[name]) for name in Crops._fields]


def realism_loss(network: Curator, example: Example) -> Tensor:
    candidates, coarse, mask = inputs_of(example)
    pictures = torch.cat([torch.from_numpy(example["real"])[None], candidates[torch.randint(len(candidates), (1,))]])
    return F.binary_cross_entropy_with_logits(network.is_real(pictures, coarse, mask), torch.tensor([1.0, 0.0]))


def preference_loss(network: Curator, example: Example) -> Tensor:
    """Over every ordered pair, so each is also seen swapped."""
    logits, labels = network(*inputs_of(example)), torch.from_numpy(pair_labels(example["scores"]))
    others = ~torch.eye(len(labels), dtype=torch.bool)
    return F.cross_entropy(logits[others], labels[others])


@torch.inference_mode()
def verdicts_of(network: Curator, example: Example) -> np.ndarray:
    return network.eval()(*inputs_of(example)).softmax(-1).numpy()


def regret(network: Curator, paths: list[Path]) -> float:
    """The first two picks' error against the average candidate's. Two are steadier than one."""
    total = 0.0
    for example in map(np.load, paths):
        errors, ranks = error(example["scores"]), np.argsort(-preference_matrix(verdicts_of(network, example)).mean(1))
        total += errors[ranks[:2]].mean() - errors.mean()
    return total / len(paths)


def fit(network: Curator, loss: Loss, paths: list[Path], validation: list[Path], epochs: int, checkpoint: Path) -> None:
    """Train in place, ending on the epoch that validates best. A run resumes from the last whole epoch."""
    head = [weights for name, weights in network.named_parameters() if not name.startswith("backbone")]
    optimiser = torch.optim.AdamW([{"params": [*network.backbone.parameters()]}, {"params": head}], weight_decay=0.05)
    steps = epochs * -(-len(paths) // _HOLES_PER_STEP)
    rates = torch.optim.lr_scheduler.OneCycleLR(optimiser, [_BACKBONE_RATE, _HEAD_RATE], steps, pct_start=0.1)
    parts: dict[str, Any] = {"network": network, "optimiser": optimiser, "rates": rates}
    state: dict[str, Any] = torch.load(checkpoint) if checkpoint.exists() else {"epoch": 0, "regret": float("inf")}
    for name in parts.keys() & state.keys():
        parts[name].load_state_dict(state[name])

    for epoch in range(state["epoch"], epochs):
        rng, losses = np.random.default_rng(epoch), []
        torch.manual_seed(epoch)
        network.train()
        for index in tqdm(rng.permutation(len(paths)), f"{checkpoint.stem} {epoch + 1}", disable=None):
            with torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16):
                value = loss(network, augmented(dict(np.load(paths[index])), rng))
            value.backward()
            losses.append(value.item())
            if len(losses) % _HOLES_PER_STEP == 0 or len(losses) == len(paths):
                torch.nn.utils.clip_grad_norm_(network.parameters(), 5)
                optimiser.step()
                optimiser.zero_grad()
                rates.step()
        now = float(regret(network, validation)) if validation else -epoch
        print(f"{checkpoint.stem} {epoch + 1}: loss {np.mean(losses):.3f}" + bool(validation) * f", regret {now:.4f}")
        if now < state["regret"]:
            state |= {"regret": now, "best": {name: value.clone() for name, value in network.state_dict().items()}}
        state |= {"epoch": epoch + 1} | {name: part.state_dict() for name, part in parts.items()}
        with replacing(checkpoint) as file:
            torch.save(state, file)
    network.load_state_dict(state["best"])
