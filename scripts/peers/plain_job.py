"""One cell of a sweep as a script in plain PyTorch. It has no files to read and writes none."""

import json
import sys

import torch
from plain_networks import NETWORKS
from torch.nn import functional


def job(
    model: str,
    window: int,
    classes: int,
    batch: int,
    epochs: int,
    bf16: bool,
    counts: list[int],
    snr_db: float,
) -> float:
    network = NETWORKS[model](classes)
    optimizer = torch.optim.Adam(network.parameters())
    train, val, test = ((torch.randn(n, 1, window), torch.randint(classes, [n])) for n in counts)

    @torch.no_grad()
    @torch.autocast("cpu", enabled=bf16)
    def accuracy(signals: torch.Tensor, labels: torch.Tensor) -> float:
        logits = torch.cat([network.eval()(part) for part in signals.split(batch)])
        return (logits.argmax(dim=1) == labels).float().mean().item()

    for _ in range(epochs):
        network.train()
        for chosen in torch.randperm(counts[0]).split(batch):
            with torch.autocast("cpu", enabled=bf16):
                loss = functional.cross_entropy(network(train[0][chosen]), train[1][chosen])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        accuracy(*val)
    return accuracy(test[0] + 10 ** (-snr_db / 20) * torch.randn_like(test[0]), test[1])


if __name__ == "__main__":
    print(job(**json.loads(sys.argv[1])))
