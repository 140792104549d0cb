"""The rates at which a damaged bearing is struck."""

from typing import NamedTuple


class FaultOrders(NamedTuple):
    """In multiples of the bearing's own shaft speed. `bsf` is the ball's spin, 1x."""

    bpfi: float
    bpfo: float
    bsf: float
    ftf: float

    def impact_order(self, part: str) -> float:
        # A damaged ball strikes both races in each turn.
        return {"inner": self.bpfi, "outer": self.bpfo, "ball": 2 * self.bsf, "cage": self.ftf}[
            part
        ]

    def load_zone_order(self, part: str) -> float:
        """How often the damage passes through the load zone; 0 where it stands still."""
        return {"inner": 1.0, "ball": self.ftf}.get(part, 0.0)


SKF_6205 = FaultOrders(bpfi=5.4152, bpfo=3.5848, bsf=2.35675, ftf=0.39828)
SKF_6203 = FaultOrders(bpfi=4.9469, bpfo=3.0530, bsf=1.9937, ftf=0.3817)
