# @package _global_
# The thesis's comparison on a run to failure, with the controls.
defaults:
  - override /data: ims
  - override /model: rms

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: >-
        anomaly_transformer,anomaly_transformer_recon,anomaly_transformer_reference,
        anomaly_transformer_time,ae_detector,conv_ae_detector,lstm_ae_detector,
        anomaly_transformer_untrained,token_energy,rms,kurtosis,envelope
      seed: 0,1,2
    metrics: [auroc, f1, false_alarm_rate, delay_snapshots]
