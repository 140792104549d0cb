# Add any other argument of Lightning's Trainer as +trainer.gradient_clip_val=1.
max_epochs: 25
learning_rate: 0.001
warmup: 0.2           # the share of the epochs over which the rate rises
plateau_epochs: 3     # without a lower validation loss, before the rate is cut
plateau_factor: 0.5
class_weights: true   # inverse to each class's training windows
accelerator: auto     # or cpu, gpu
precision: auto       # bf16-mixed where the hardware has it, else 32-true
enable_progress_bar: true
