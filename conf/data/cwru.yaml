# Ten classes: healthy, and three drive-end faults at three sizes, at every load present.
_target_: spallbench.datasets.readers.cwru.Cwru
simulation:
  seconds: 5.0
channels: [DE]  # DE, FE, BA, or own_end: the sensor at the damaged bearing
label: [fault, size]
select:
  fault: null                  # healthy, inner, ball, outer
  size: [0.007, 0.014, 0.021]  # inches; also 0.028
  position: 6                  # of outer-race faults, o'clock; also 3 and 12
  end: DE                      # of the damaged bearing; also FE
  fault_rate: 12000            # also 48000; healthy recordings are always 48000
  load: null                   # 0 to 3 hp
