# The baseline for h200-shared-node: plain engines on the same eight GPUs, in two shapes.
cluster: h200
model: { name: Qwen/Qwen3-32B, path: /models/qwen3-32b }
aggregated: { enable-expert-parallel: false }
benchmark: { isl: 4096, osl: 512, concurrency: [8, 32] }
matrix:
  axes:
    shape:
      tp2: { aggregated.tp: 2, aggregated.workers: 4 }
      tp4: { aggregated.tp: 4, aggregated.workers: 2 }
