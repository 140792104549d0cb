# Any networks or autoencoders can be members.
defaults:
  - dae@members.dae
  - sae@members.sae
  - contractive_ae@members.contractive_ae

_target_: spallbench.models.networks.weighted_vote.WeightedVote
family: ensemble
window: 2048
members:
  dae:
    window: ${model.window}
  sae:
    window: ${model.window}
  contractive_ae:
    window: ${model.window}
