# Three fault types on 18 bearings: three sizes at both ends, each from the sensor at its own end.
defaults:
  - cwru
  - _self_

channels: [own_end]
label: fault
bearing_group: size
windows_per_class: 850  # an epoch as long as that of `cwru`
select:
  fault: [inner, outer, ball]
  position: null
  end: null
