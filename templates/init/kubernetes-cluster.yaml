# A Kubernetes cluster. Jobs name it by this file's name.
gpus-per-node: 8
# gpu: h200 # with a job's model.config, says before launch what fits
container: { image: vllm/vllm-openai:v0.26.0 }
kubernetes:
  namespace: default
  # node-selector: { pool: h200 }
  # model-volume: { claim: models, mount: /models } # for more than one pod, or a model.path
  # rdma-resource: rdma/ib # for prefill/decode, and engines that span nodes
