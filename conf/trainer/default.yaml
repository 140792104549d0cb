max_epochs: 20
learning_rate: 0.001
warmup_epochs: 1
plateau_epochs: 5     # without a lower validation loss, before the rate is cut
plateau_factor: 0.5
class_weights: true   # inverse to each class's training windows
accelerator: auto     # or cpu, gpu
precision: auto       # bf16-mixed where the hardware has it, else 32-true
enable_progress_bar: true
