_target_: spallbench.tasks.detection.task.Detection
