"""The options that make a network smaller or faster."""

from typing import Literal, NamedTuple

from spallbench.errors import InputError
from spallbench.settings.models import ModelSettings


class Compression(NamedTuple):
    prune: float = 0.0  # the share of each layer's weights
    fine_tune: int = 0  # epochs after pruning
    precision: Literal["fp32", "fp16", "int8"] = "fp32"
    fuse: bool = True

    def words(self) -> list[str]:
        """For the options that are not at their default."""
        return [
            *[f"pruned{100 * self.prune:g}"] * bool(self.prune),
            *[f"tuned{self.fine_tune}"] * bool(self.fine_tune),
            *["unfused"] * (not self.fuse),
            *[self.precision] * (self.precision != "fp32"),
        ]

    def check(self, model: ModelSettings) -> None:
        if not 0 <= self.prune < 1:
            raise InputError(f"--prune takes a share below 1, such as 0.2, not {self.prune:g}.")
        if self.fine_tune < 0 or (self.fine_tune and not self.prune):
            raise InputError(
                "--fine-tune takes a number of epochs, and follows --prune. To fine-tune on new "
                "data, train with transfer.start_from=RUN."
            )
        if self.words() and model.no_network:
            raise InputError(
                f"model={model.name} {model.no_network}. Export it without these options."
            )
