# The recordings of `cwru` in four classes: healthy, inner, ball, outer.
defaults:
  - cwru
  - _self_

label: fault
windows_per_class: 640  # an epoch as long as that of `cwru`
