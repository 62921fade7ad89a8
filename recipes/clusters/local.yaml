# This machine. A job of one node runs here through its run.sh, with no Slurm.
gpus-per-node: 1
