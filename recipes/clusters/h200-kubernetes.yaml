# H200 nodes under Kubernetes, with the weights on a shared volume.
gpus-per-node: 8
gpu: h200
container: { image: vllm/vllm-openai:v0.26.0 }
kubernetes:
  namespace: llm
  node-selector: { pool: h200 }
  rdma-resource: rdma/ib
  model-volume: { claim: models, mount: /models }
