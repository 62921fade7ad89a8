# GB200 NVL72: a node is one compute tray of 4 GPUs, and NVLink joins the trays of a rack.
gpus-per-node: 4
slurm: { partition: batch, time-limit: "08:00:00" }
container: { runtime: pyxis, image: /images/llm-d-vllm.sqsh }
logs-dir: /shared/benchmark-logs
env:
  NCCL_MNNVL_ENABLE: 1
  NCCL_CUMEM_ENABLE: 1
  UCX_CUDA_IPC_ENABLE_MNNVL: y
  UCX_TLS: cuda_copy,cuda_ipc,rc,tcp
