_target_: supcon.SupervisedContrastive
weight: 0.5
temperature: 0.1
