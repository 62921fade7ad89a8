# H200 nodes on InfiniBand. The image is stock vLLM, and the router's programs are mounted into it.
gpus-per-node: 8
gpu: h200
slurm: { partition: batch, time-limit: "04:00:00" }
container:
  runtime: docker
  image: vllm/vllm-openai:v0.26.0
  programs:
    epp: /shared/llm-d/epp
    pd-sidecar: /shared/llm-d/pd-sidecar
    envoy: /shared/llm-d/envoy
logs-dir: /shared/benchmark-logs
