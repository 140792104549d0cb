"""Support matrix machines: scikit-learn classifiers of (n, p, q) arrays. They need no PyTorch."""

from spallbench.models.matrix_machines.idsmm import IDSMM
from spallbench.models.matrix_machines.mrmltsmm import MRMLTSMM
from spallbench.models.matrix_machines.msmm import MSMM
from spallbench.models.matrix_machines.rsmm import RSMM
from spallbench.models.matrix_machines.smm import SMM
from spallbench.models.matrix_machines.ssmm import SSMM
from spallbench.models.matrix_machines.tmrsmm import TMRSMM

__all__ = ["IDSMM", "MRMLTSMM", "MSMM", "RSMM", "SMM", "SSMM", "TMRSMM"]
