# Any argument of Lightning's Trainer can be added. The model's config sets max_epochs.
accelerator: auto  # a CUDA GPU if there is one
precision: auto  # bf16-mixed on a GPU that has it, 16-mixed on another, 32-true on a CPU
devices: 1
