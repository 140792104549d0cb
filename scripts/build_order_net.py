"""Rebuilds the shipped order_net from simulated machines. No real recording is read.

It takes about ten minutes on one core.
"""

import argparse
from pathlib import Path

import numpy as np
from rich.progress import track

from spallbench.datasets.random_machines import OTHER, random_machine
from spallbench.datasets.reader import ONLY_CHANNEL
from spallbench.deploy.bundles.archive import Bundle, packed
from spallbench.deploy.bundles.manifest import Channel, Manifest, Step
from spallbench.deploy.diagnosing.call import SHIPPED
from spallbench.deploy.exporting.calibration import fitted_temperature
from spallbench.deploy.exporting.conversion import perceptron_arrays
from spallbench.dsp.kinematics import PARTS
from spallbench.dsp.order_evidence import order_evidence
from spallbench.models.orders.order_net import OrderNet
from spallbench.storage import replacing

CLASSES = ["healthy", *PARTS, OTHER]
VALIDATION_SHARE = 0.15


def simulated(count: int) -> tuple[np.ndarray, np.ndarray]:
    features, labels = [], []
    for seed in track(range(count), "Simulating", transient=True):
        machine = random_machine(seed)
        features.append(order_evidence(machine.samples, machine.turn, machine.orders).features)
        labels.append([name in (machine.faults or ("healthy",)) for name in CLASSES])
    return np.array(features), np.array(labels)


def fitted(features: np.ndarray, labels: np.ndarray) -> Bundle:
    split = round((1 - VALIDATION_SHARE) * len(features))
    # Each simulated machine is a new bearing, so a light penalty is enough.
    net = OrderNet(penalty=0.15, random_state=0).fit(features[:split], labels[:split])
    logits, truth = net.decision_function(features[split:]), labels[split:]
    temperature = fitted_temperature(np.outer(logits, [0, 1]), truth.ravel().astype(int))
    net.output_weights_ /= temperature
    net.output_bias_ /= temperature
    accuracies = ((logits > 0) == truth).mean(axis=0).round(4)
    manifest = Manifest(
        task="parts",
        model="order_net",
        trained_on="random_machines",
        simulated=True,
        classes=CLASSES,
        faults=[[], *([part] for part in PARTS), None],
        fs=None,
        window=None,
        channels=[Channel(name=ONLY_CHANNEL)],
        scaling="none",
        input=Step(kind="orders"),
        head=Step(kind="perceptrons"),
        origin={
            "machines": len(features),
            "temperature": round(temperature, 3),
            "simulated_validation_accuracy": dict(zip(CLASSES, accuracies.tolist(), strict=True)),
        },
    )
    arrays = {name: array.astype(np.float32) for name, array in perceptron_arrays(net).items()}
    return Bundle(manifest, arrays)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--machines", type=int, default=20_000)
    parser.add_argument("--output", type=Path, default=SHIPPED)
    options = parser.parse_args()
    bundle = fitted(*simulated(options.machines))
    with replacing(options.output) as file:
        file.write(packed(bundle))
    print(bundle.manifest.origin)
    print(f"{options.output}: {options.output.stat().st_size / 1e3:.0f} kB")


if __name__ == "__main__":
    main()
