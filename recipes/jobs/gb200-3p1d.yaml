# The most tokens per GPU: three prefill engines feed one decode engine.
extends: gb200-mid-curve.yaml
prefill: { nodes: 6, workers: 3 }
benchmark: { concurrency: [4096] }
eval: null
