defaults:
  - conv_ae

encoder: multiscale
