# A prefill/decode benchmark. After `npm run generate`, read out/jobs/example/README.md,
# and run out/jobs/example/submit.sh on a login node.
cluster: example
model:
  name: openai/gpt-oss-120b
  path: /models/gpt-oss-120b # as the nodes see it

# By default an engine is data and expert parallel over all of its role's GPUs.
# For a dense model, set `enable-expert-parallel: false` and `tp`.
prefill:
  nodes: 1
  args: { max-model-len: 4096 } # flags of `vllm serve`
decode:
  nodes: 1
  args: { max-model-len: 4096 }

benchmark:
  isl: 1024 # tokens in
  osl: 1024 # tokens out
  concurrency: [16, 64, 256]
