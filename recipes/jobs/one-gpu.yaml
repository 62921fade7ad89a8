# One engine on one GPU, with no router. Run it with out/jobs/one-gpu/run.sh.
cluster: local
model: { name: HuggingFaceTB/SmolLM2-135M-Instruct }
router: { kind: none }
aggregated: { enable-expert-parallel: false, args: { max-model-len: 2048 } }
benchmark: { isl: 512, osl: 128, concurrency: [1, 8, 32] }
