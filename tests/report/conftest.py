import pytest

from made_up_runs import AWKWARD_NAMES, stored
from spallbench.report.collecting import collect
from spallbench.report.writing import write_report


@pytest.fixture(scope="session")
def awkward_report(tmp_path_factory):
    """Two models at two noise levels, one cell missing, with names that could break it."""
    folder = tmp_path_factory.mktemp("awkward")
    for name, snr, recall in [("wdcnn", 0, 0.6), ("wdcnn", 4, 0.9), ("=</script>&轴", 4, 0.8)]:
        for seed in (0, 1, 2)[: 2 + (snr > 0)]:
            stored(
                folder,
                f"model.name='{name}'",
                f"noise.snr_db={snr}",
                recalls=[recall + seed / 100] * 16,
                classes=AWKWARD_NAMES,
                seed=seed,
            )
    write_report(collect([folder]), folder / "report")
    return folder / "report"
