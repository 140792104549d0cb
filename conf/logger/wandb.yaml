_target_: spallbench.training.wandb.WandbLogger
project: ${oc.env:WANDB_PROJECT,spallbench}
entity: null
group: null  # default: one group for each sweep
mode: auto   # online if you are logged in, else offline; or online, offline
