_target_: spallbench.runs.wandb_mirror.WandbMirror
project: ${oc.env:WANDB_PROJECT,spallbench}
entity: null
group: null  # default: one group for each sweep
mode: auto   # online if you are logged in, else offline; or online, offline
