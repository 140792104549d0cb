"""The options that make a network smaller or faster."""

from typing import Literal, NamedTuple

from spallbench.errors import InputError
from spallbench.settings.models import ModelSettings


class Compression(NamedTuple):
    """How a network is pruned, fused and quantised for export."""

    prune: float = 0.0  # the share of each layer's weights
    fine_tune: int = 0  # epochs after pruning
    precision: Literal["fp32", "fp16", "int8"] = "fp32"
    fuse: bool = True

    def words(self) -> list[str]:
        """A word for each option that is not at its default."""
        words = []
        if self.prune:
            words.append(f"pruned{100 * self.prune:g}")
        if self.fine_tune:
            words.append(f"tuned{self.fine_tune}")
        if not self.fuse:
            words.append("unfused")
        if self.precision != "fp32":
            words.append(self.precision)
        return words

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
