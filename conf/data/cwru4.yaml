# The recordings of `cwru` in four classes: healthy, inner, ball, outer.
defaults:
  - cwru
  - _self_

label: fault
