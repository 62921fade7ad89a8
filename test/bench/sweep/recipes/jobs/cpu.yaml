# For the tiny model and the CPU build that test/engines/install.sh leaves.
extends: gpu.yaml
aggregated:
  args: { enforce-eager: true, dtype: float32, kv-cache-memory-bytes: 64M }
env:
  VLLM_CPU_OMP_THREADS_BIND: nobind
  OMP_NUM_THREADS: 1
  TORCH_COMPILE_DISABLE: 1
benchmarks:
  counted: &sweep { isl: 256, osl: 32, concurrency: [1, 4, 16] }
  precise: *sweep
