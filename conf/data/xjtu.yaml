# The ten classes of the MFCNN-GRU paper, in its order. The paper gives no numbers of files.
_target_: spallbench.datasets.readers.xjtu.Xjtu
healthy_files: 5  # from the start of a run
failed_files: 5   # from its end
simulation:
  seconds: 1.28
channels: [horizontal]  # horizontal, vertical
label: [fault, run]
classes:
  - healthy_Bearing1_1
  - outer_Bearing1_1
  - cage_Bearing1_4
  - inner+outer_Bearing1_5
  - inner_Bearing2_1
  - cage_Bearing2_3
  - outer_Bearing2_5
  - outer_Bearing3_1
  - inner+outer+ball+cage_Bearing3_2
  - inner_Bearing3_3
select:
  fault: null
  run: null  # Bearing1_1 to Bearing3_5
  rpm: null  # 2100, 2250, 2400
