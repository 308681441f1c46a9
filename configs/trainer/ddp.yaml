defaults:
  - default
  - _self_

strategy: ddp_find_unused_parameters_true
devices: auto  # every GPU, or two processes on a CPU
num_nodes: 1
