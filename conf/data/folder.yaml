# Your own recordings: a subfolder for each class, or a pattern, or a manifest.
_target_: spallbench.datasets.readers.folder.Folder
fs: null        # Hz, for files whose header gives no rate
rpm: null
orders: null    # a bearing's type, such as 6205; or {bpfi:..,bpfo:..} in multiples of the shaft speed
pattern: null   # such as '{label}_{bearing}_{rpm}rpm.csv'
manifest: null  # default: manifest.csv in the root, if it exists
channels: null  # names or column numbers; default: the file's only signal
label: label
