# A set built by the package bearing-datasets: data=library data.name=paderborn
_target_: spallbench.datasets.readers.library.Library
dataset: ${data.name}
channels: null  # default: the set's only channel
label: fault    # or any column of its metadata, such as native_label
