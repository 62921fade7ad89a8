# Serves a model inside the cluster. After `npm run generate`, read out/jobs/serve/README.md,
# and run: kubectl apply -f out/jobs/serve/kubernetes.yaml
cluster: kubernetes
model:
  name: HuggingFaceTB/SmolLM2-135M-Instruct # vLLM downloads it, unless you give a `path`
router: { kind: none } # the Service calls the engines itself; or llm-d, vllm-router

aggregated:
  tp: 1 # GPUs for each engine
  enable-expert-parallel: false # the model is dense
  args: { max-model-len: 2048 } # flags of `vllm serve`

serve: { replicas: 1 }
