_target_: spallbench.tasks.classification.task.Classification
