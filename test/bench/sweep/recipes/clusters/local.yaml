gpus-per-node: 1
