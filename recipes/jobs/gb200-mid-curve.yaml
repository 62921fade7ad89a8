# One prefill and one decode engine, each data and expert parallel over two nodes.
extends: ../bases/deepseek-v4-gb200.yaml
decode: { args: { moe-backend: deep_gemm_mega_moe } }
benchmark: { concurrency: [256, 512, 1024] }
eval: { tasks: [gsm8k], concurrency: 128 }
