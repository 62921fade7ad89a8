# The shape of Llama-3.1-8B. MODEL_DIR needs only its config.json and a tokenizer.
cluster: local
model: { name: llama-8b-shape, path: /models/Llama-3.1-8B }
router: { kind: none }
aggregated:
  enable-expert-parallel: false
  args: { max-model-len: 2048, load-format: dummy }
benchmarks:
  counted: &sweep { isl: 1024, osl: 128, concurrency: [1, 4, 16, 64, 256] }
  precise: { <<: *sweep, precision: 2% }
