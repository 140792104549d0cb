"""The multiple rank multi-linear twin support matrix machine (Jiang and Yang 2018)."""

from spallbench.models.matrix_machines.twin import TwinMachine


class MRMLTSMM(TwinMachine):
    """A twin matrix machine of low rank, each of whose classes lies near its own plane.

    Reconstructed as IDSMM without the offsets: each class lies near f_k = 0.
    """

    offset = 0.0
