"""The model that diagnoses without `--model`."""

from functools import cache

from spallbench.datasets.reader import ONLY_CHANNEL
from spallbench.deploy.bundles.archive import Bundle
from spallbench.deploy.bundles.manifest import Channel, Manifest, Step
from spallbench.deploy.bundles.predictor import Predictor
from spallbench.dsp.kinematics import PARTS
from spallbench.models.orders.perceptrons import ANSWERS, pretrained


@cache
def shipped_predictor() -> Predictor:
    """The pretrained `order_net`, which gives each part a probability of its own."""
    manifest = Manifest(
        task="parts",
        model="order_net",
        trained_on="random machines",
        simulated=True,
        classes=list(ANSWERS),
        faults=[[name] if name in PARTS else None for name in ANSWERS],
        fs=None,
        window=None,
        channels=[Channel(name=ONLY_CHANNEL)],
        scaling="none",
        input=Step(kind="orders"),
        head=Step(kind="perceptrons"),
    )
    arrays = {f"head.{name}": array for name, array in pretrained()._asdict().items()}
    return Predictor(Bundle(manifest, arrays))
