# The ten classes of the MFCNN-GRU paper, in its order. The paper names no channel; these two lie
# beside the two damaged bearings.
_target_: spallbench.datasets.readers.phm.Phm
simulation:
  seconds: 1.0
channels: [left_axle_x, gearbox_input_x]
label: state  # or fault
classes: [healthy, LA1, LA1+LA2+LA3+LA4, LA2, LA3, LA4, G5, G6, G7, G8]
select:
  sample: null  # the n of Sample_<n>
  speed: null   # 20, 40, 60 Hz; BJTU-RAO release only
  load: null    # 0, 10, -10 kN; BJTU-RAO release only
