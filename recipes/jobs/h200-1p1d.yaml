# The smallest prefill/decode benchmark: one node for each role.
cluster: h200
model:
  name: openai/gpt-oss-120b
  path: /models/gpt-oss-120b
  config: ../models/gpt-oss-120b.json # for the checks of memory, and of flags against the model
prefill: { nodes: 1, args: { max-model-len: 4096 } }
decode: { nodes: 1, args: { max-model-len: 4096 } }
benchmark: { isl: 1024, osl: 1024, concurrency: [16, 64, 256] }
