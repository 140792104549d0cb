"""The interactive deviation support matrix machine (Xu, Pan, Zheng and Tong)."""

from spallbench.models.matrix_machines.twin import TwinMachine


class IDSMM(TwinMachine):
    """A twin matrix machine of low rank, each of whose classes lies near an offset plane.

    With f_k(X) = <W_k, X> + b_k and W_k of at most `rank`, the paper's K, it minimises

        sum_pos (f1 - 1)^2 / 2 + C1 sum_neg max(0, 1 + f1) + C3 (|W1|_F^2 + b1^2) / 2,
        sum_neg (f2 + 1)^2 / 2 + C2 sum_pos max(0, 1 - f2) + C4 (|W2|_F^2 + b2^2) / 2.

    The defaults are the paper's. The objectives are reconstructed from its prose.
    """

    offset = 1.0
