"""From arrays to a table of results. Run it whole, or cell by cell in a notebook."""

# %% Your recordings. These are simulated: two bearings of each class, with impacts if faulty.
import numpy as np
import polars as pl
import pytorch_lightning as lightning
from sklearn.ensemble import RandomForestClassifier

import spallbench as sb

fs, rng = 12_000, np.random.default_rng(0)
time = np.arange(3 * fs) / fs


def recording(impact_hz: float) -> np.ndarray:
    since_impact = time % (1 / impact_hz) if impact_hz else 1
    ringing = np.exp(-800 * since_impact) * np.sin(2 * np.pi * rng.uniform(2800, 3200) * time)
    return 3 * ringing + rng.standard_normal(len(time))


X = np.stack([recording(hz) for hz in (0, 0, 162, 162, 107, 107)])
y = ["healthy", "healthy", "inner", "inner", "outer", "outer"]
bearing = ["A", "B", "C", "D", "E", "F"]

# %% A data module that tests on bearings which training never sees.
data = sb.BearingDataModule.from_arrays(
    X, y, fs=fs, bearing=bearing, split="bearing", window=2048, windows_per_class=64
)
print(data.audit)

# %% Train one fold with a Trainer of your own.
module = sb.make_module("wdcnn", data)
trainer = lightning.Trainer(max_epochs=5, logger=False, enable_checkpointing=False)
trainer.fit(module, data)
trainer.test(module, data)

# %% Or let spallbench run every fold, for any model and several seeds.
for model in ("wdcnn", RandomForestClassifier()):
    for seed in (0, 1):
        run = sb.train(model, data, "out", ["trainer.max_epochs=5", "logger=none"], seed=seed)

# %% The table.
score = 100 * pl.col("balanced_accuracy")
table = sb.results("out").group_by("model").agg(mean=score.mean(), std=score.std(), n=pl.len())
print("Balanced accuracy (%) on simulated signals", table.sort("mean", descending=True), sep="\n")
