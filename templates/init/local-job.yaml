# A benchmark of one engine. After `npm run generate`, run out/jobs/local/run.sh.
cluster: local
model:
  name: HuggingFaceTB/SmolLM2-135M-Instruct # vLLM downloads it, unless you give a `path`
router: { kind: none } # the client calls the engine itself

aggregated:
  tp: 1 # GPUs for the engine
  enable-expert-parallel: false # the model is dense
  args: { max-model-len: 2048 } # flags of `vllm serve`

benchmark:
  isl: 512 # tokens in
  osl: 128 # tokens out
  concurrency: [1, 8, 32]
