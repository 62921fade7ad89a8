# A Slurm cluster. Jobs name it by this file's name. Only gpus-per-node is required.
gpus-per-node: 8
slurm:
  time-limit: "04:00:00"
  # partition: batch
  # account: my-project

# Without a container, vllm, pd-sidecar, epp and envoy must be on the nodes' PATH.
# container:
#   runtime: pyxis # or docker, apptainer
#   image: /images/llm-d-vllm.sqsh
#   mounts: [/scratch:/scratch]

# A folder that all nodes see. Without it, runs go to ~/benchmark-logs.
# logs-dir: /shared/benchmark-logs
