# Two prefill engines and one decode engine on one node.
cluster: h200
model: { name: Qwen/Qwen3-32B, path: /models/qwen3-32b }
share-nodes: true
prefill: { workers: 2, tp: 2, enable-expert-parallel: false }
decode: { tp: 4, enable-expert-parallel: false }
benchmark: { isl: 4096, osl: 512, concurrency: [8, 32] }
