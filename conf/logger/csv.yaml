_target_: spallbench.runs.mirror.CsvMirror
