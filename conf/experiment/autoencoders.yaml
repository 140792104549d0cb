# @package _global_
# The review's family, clean and in noise. The review has no protocol of its own.
defaults:
  - override /data: cwru
  - override /model: ae

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: >-
        ae,dae,sae,sdae,ssdae,contractive_ae,vae,dvae,wae,
        conv_ae,conv_dae,multiscale_conv_ae,ensemble_ae
      noise.snr_db: null,4,0
      seed: 0,1,2
    across: noise.snr_db
    metrics: [balanced_accuracy]
