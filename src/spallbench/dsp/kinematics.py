"""The rates at which a damaged bearing is struck."""

import math
from typing import NamedTuple

PARTS = ("inner", "outer", "ball", "cage")


class FaultOrders(NamedTuple):
    """In multiples of the bearing's own shaft speed. `bsf` is the ball's spin, 1x."""

    bpfi: float
    bpfo: float
    bsf: float
    ftf: float

    @classmethod
    def from_geometry(
        cls, balls: int, ball_diameter: float, pitch_diameter: float, contact_angle: float = 0
    ) -> "FaultOrders":
        """With a turning inner race. The diameters share any unit; the angle is in degrees."""
        ratio = ball_diameter / pitch_diameter * math.cos(math.radians(contact_angle))
        spin = pitch_diameter / ball_diameter * (1 - ratio**2) / 2
        return cls(balls * (1 + ratio) / 2, balls * (1 - ratio) / 2, spin, (1 - ratio) / 2)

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
