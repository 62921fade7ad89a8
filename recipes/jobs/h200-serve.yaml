# Serves a model to the cluster's network until it is cancelled.
cluster: h200
model: { name: openai/gpt-oss-120b }
aggregated: { workers: 2, tp: 4 }
env:
  HF_TOKEN: { expand: "${HF_TOKEN}" }
serve: {}
router: { listen: 0.0.0.0 }
slurm: { time-limit: 24h }
