# A mistake and its fix for each code, for `rigsmith explain`, the manual and the tests.
# `given`, then `bad` or `good`, lie over a valid job or host (see example.ts). `model` names one of models.yaml.
# Where no recipe shows the mistake, `case` and `fix` tell it.

# Reading recipes
no-recipes:
  case: "`rigsmith generate` is run in a folder that has no `recipes/`."
  fix: Go to the project, name it with `-C DIR`, or start one with `rigsmith init`.
unreadable-file:
  bad: "setup-script: setup.sh"
  good: "setup-script: null"
bad-encoding:
  case: A recipe with an accented letter was saved as Latin-1.
  fix: Save it as UTF-8.
yaml-syntax:
  bad: "aggregated: { tp: 8"
  good: "aggregated: { tp: 8 }"
duplicate-key:
  bad: "slurm: { time-limit: 2h, time_limit: 4h }"
  good: "slurm: { time-limit: 4h }"
unknown-key:
  bad: "aggregated: { worker: 2 }"
  good: "aggregated: { workers: 2 }"
missing-key:
  bad: "container: { runtime: docker }"
  good: "container: { runtime: docker, image: vllm/vllm-openai:v0.26.0 }"
wrong-type:
  bad: "aggregated: { tp: [8] }"
  good: "aggregated: { tp: 8 }"
bad-value:
  bad: "aggregated: { tp: 0 }"
  good: "aggregated: { tp: 1 }"
ambiguous-value:
  of: host
  bad: "seats: { chat: { overhead: 6000 } }"
  good: "seats: { chat: { overhead: 6000 MiB } }"
unknown-choice:
  bad: "router: { kind: llmd }"
  good: "router: { kind: llm-d }"
conflicting-keys:
  bad: |
    serve: {}
    eval: {}
  good: |
    serve: {}
    benchmark: null
bad-name:
  bad: "env: { HF-HOME: /cache }"
  good: "env: { HF_HOME: /cache }"
duplicate-name:
  case: "`recipes/jobs/` holds both `big.yaml` and `Big.yml`."
  fix: Rename one of them.
unknown-name:
  bad: "cluster: eihgt"
  good: "cluster: eight"
extends-loop:
  case: "`a.yaml` extends `b.yaml`, which extends `a.yaml`."
  fix: Move what they share into a third file, and have both extend that.
over-limit:
  bad: "aggregated: { nodes: 1000000 }"
  good: "aggregated: { nodes: 2 }"
ignored-file:
  case: The jobs are in `recipes/job/`.
  fix: Rename the folder to `recipes/jobs/`.

# Jobs
bad-roles:
  bad: "prefill: {}"
  good: |
    prefill: {}
    decode: {}
does-not-fit:
  bad: "aggregated: { nodes: 1, tp: 16 }"
  good: "aggregated: { nodes: 2, tp: 16 }"
uneven-span:
  bad: "aggregated: { dp: 12 }"
  good: "aggregated: { dp: 16 }"
idle-gpus:
  bad: "aggregated: { nodes: 2, dp: 4 }"
  good: "aggregated: { nodes: 2, dp: 16 }"
port-clash:
  given: |
    prefill: {}
    decode: {}
  bad: "ports: { vllm: 5600 }"
  good: "ports: { vllm: 8300 }"
not-expanded:
  bad: "env: { HF_HOME: $HOME/cache }"
  good: 'env: { HF_HOME: { expand: "${HOME}/cache" } }'
bad-router:
  given: "aggregated: { workers: 2 }"
  bad: "router: { kind: none }"
  good: "router: { kind: llm-d }"
other-router-setting:
  bad: "router: { kind: none, epp-args: [--v=4] }"
  good: "router: { kind: none }"
other-engine-setting:
  bad: "aggregated: { dp-attention: true }"
  good: "aggregated: { dp-attention: null }"
misspelt-slurm-option:
  bad: "slurm: { options: { reservaton: weekly } }"
  good: "slurm: { options: { reservation: weekly } }"
unknown-slurm-option:
  bad: "slurm: { options: { queue-class: high } }"
  good: "slurm: { options: { qos: high } }"
small-allocation:
  bad: "slurm: { options: { mem: 512 } }"
  good: "slurm: { options: { mem: 512G } }"
image-form:
  bad: 'container: { runtime: docker, image: "nvcr.io#team/vllm" }'
  good: "container: { runtime: docker, image: nvcr.io/team/vllm }"
pyxis-registry:
  bad: "container: { runtime: pyxis, image: nvcr.io/team/vllm }"
  good: 'container: { runtime: pyxis, image: "nvcr.io#team/vllm" }'
short-time-limit:
  bad: 'slurm: { time-limit: "08:00" }'
  good: 'slurm: { time-limit: "08:00:00" }'
exceeds-time-limit:
  given: "benchmark: { isl: 1024, osl: 128, concurrency: [8], duration: 45m }"
  bad: "slurm: { time-limit: 30m }"
  good: "slurm: { time-limit: 1h }"
slow-layout:
  case: "`slo.tpot` is 10ms, and one H200 takes 14 ms to read the 64 GB of weights for each token."
  fix: Raise `tp`, or measure the layouts that `rigsmith candidates` writes.
unreachable-slo:
  case: "`slo.ttft` is 20ms, and 16 H200s take 53 ms for the arithmetic of a prompt of 12,000 tokens."
  fix: Raise the limit, or use a smaller model or a faster GPU.
no-candidates:
  case: "`rigsmith candidates chat` is run on a job without `model.config`."
  fix: Write the file with `rigsmith import model`, and name it in the job.
bad-matrix:
  given: "aggregated: {}"
  bad: "matrix: { axes: { aggregated.tp: [] } }"
  good: "matrix: { axes: { aggregated.tp: [4, 8] } }"
owned-setting:
  bad: "slurm: { options: { nodes: 2 } }"
  good: "aggregated: { nodes: 2 }"
no-work:
  bad: "benchmark: null"
  good: |
    benchmark: null
    serve: {}
other-target:
  bad: 'benchmark: { args: { base-url: "http://localhost:8000" } }'
  good: "benchmark: { args: {} }"
loose-lengths:
  bad: "benchmark: { args: { ignore-eos: false } }"
  good: "benchmark: { args: {} }"
shared-cache:
  given: |
    engine: sglang
    vllm-version: null
    router: { kind: dynamo }
    benchmark: { isl: null, concurrency: [8, 16], dataset: { path: /data/chats.json, format: sharegpt } }
  bad: "aggregated: {}"
  good: "aggregated: { args: { disable-radix-cache: true } }"
repeated-prompts:
  bad: "benchmark: { concurrency: [8, 16], args: { seed: 1 } }"
  good: "benchmark: { concurrency: [8, 16] }"

# Kubernetes
not-on-kubernetes:
  given: "cluster: pods"
  bad: "benchmark: { osl: 256 }"
  good: |
    benchmark: null
    serve: {}
no-rdma:
  given: |
    cluster: pods
    benchmark: null
    serve: {}
  bad: "aggregated: { tp: 16 }"
  good: |
    aggregated: { tp: 16 }
    kubernetes: { rdma-resource: rdma/ib }
open-service:
  given: |
    cluster: pods
    benchmark: null
    serve: {}
  bad: "kubernetes: { expose: load-balancer }"
  good: "kubernetes: { expose: cluster }"
no-model-volume:
  given: |
    cluster: pods
    benchmark: null
    serve: {}
  bad: "model: { path: /scratch/model }"
  good: "model: { path: /models/model }"

# vLLM flags
misspelt-flag:
  bad: "aggregated: { args: { max-model-lenn: 4096 } }"
  good: "aggregated: { args: { max-model-len: 4096 } }"
unknown-flag:
  bad: "aggregated: { args: { rope-scaling: { factor: 4 } } }"
  good: "aggregated: { args: { hf-overrides: { rope_parameters: { rope_type: yarn, factor: 4 } } } }"
misspelt-flag-value:
  bad: "aggregated: { args: { dtype: bflaot16 } }"
  good: "aggregated: { args: { dtype: bfloat16 } }"
unknown-flag-value:
  bad: "aggregated: { args: { all2all-backend: homemade } }"
  good: "aggregated: { args: { all2all-backend: deepep_low_latency } }"
bad-flag-value:
  bad: "aggregated: { args: { max-model-len: 5.5K } }"
  good: "aggregated: { args: { max-model-len: 5632 } }"
bad-json:
  bad: |
    aggregated:
      extra-args: --compilation-config {"mode":}
  good: |
    aggregated:
      extra-args: --compilation-config {"mode":0}
bad-extra-args:
  bad: "aggregated: { extra-args: enforce-eager }"
  good: "aggregated: { extra-args: --enforce-eager }"
duplicate-flag:
  bad: "aggregated: { extra-args: --max_num_seqs 8, args: { max-num-seqs: 4 } }"
  good: "aggregated: { args: { max-num-seqs: 8 } }"
owned-flag:
  bad: "aggregated: { args: { tensor-parallel-size: 8 } }"
  good: "aggregated: { tp: 8 }"
bad-catalogue:
  case: "`rigsmith import vllm-help` is given the short text of `vllm serve --help`, or a file in `recipes/vllm/` was edited."
  fix: Import the output of `vllm serve --help=all` again.
flag-conflict:
  model: experts
  bad: "aggregated: { args: { max-num-seqs: 64, max-num-batched-tokens: 32 } }"
  good: "aggregated: { args: { max-num-seqs: 64, max-num-batched-tokens: 4096 } }"
image-mismatch:
  of: host
  bad: 'seats: { chat: { vllm-version: "0.35" } }'
  good: 'seats: { chat: { image: "vllm/vllm-openai:v0.35.0" } }'
unknown-version:
  bad: "vllm-version: nightly"
  good: 'vllm-version: "0.35"'
odd-block-size:
  bad: "aggregated: { args: { block-size: 24 } }"
  good: "aggregated: { args: { block-size: 32 } }"
model-mismatch:
  model: dense
  bad: "aggregated: { tp: 8, enable-expert-parallel: true }"
  good: "aggregated: { tp: 8 }"
workload-too-long:
  given: "benchmark: { isl: 1024, osl: 128 }"
  bad: "aggregated: { args: { max-model-len: 1024 } }"
  good: "aggregated: { args: { max-model-len: 2048 } }"
pinned-kv-too-small:
  model: experts
  bad: "aggregated: { args: { kv-cache-memory-bytes: 1M } }"
  good: "aggregated: { args: { kv-cache-memory-bytes: 1G } }"
prefill-decode-mismatch:
  given: "prefill: { args: { kv-cache-dtype: fp8 } }"
  bad: "decode: {}"
  good: "decode: { args: { kv-cache-dtype: fp8 } }"
prefill-decode-risk:
  given: "prefill: { args: { attention-backend: FLASHINFER } }"
  bad: "decode: {}"
  good: "decode: { args: { attention-backend: FLASHINFER } }"
one-address:
  given: "aggregated: { nodes: 2 }"
  bad: "env: { NCCL_SOCKET_IFNAME: lo }"
  good: "network: { interface: eth0 }"
raw-speculation:
  given: "aggregated: { args: { speculative-config: { method: mtp, num_speculative_tokens: 1 } } }"
  bad: "benchmark: { chat-template: false }"
  good: "benchmark: { chat-template: true }"
no-request-slots:
  given: "engine: sglang\nvllm-version: null"
  bad: "aggregated: { dp: 8, args: { max-running-requests: 4 } }"
  good: "aggregated: { dp: 8, args: { max-running-requests: 32 } }"
dispatch-limit:
  given: "engine: sglang\nvllm-version: null\naggregated: { dp: 8, args: { moe-a2a-backend: deepep } }"
  bad: "aggregated: { args: { cuda-graph-max-bs: 256 } }"
  good: "aggregated: { args: { cuda-graph-max-bs: 128 } }"
blind-cache-routing:
  given: "router: { kind: dynamo, args: { router-mode: kv } }"
  bad: "router: { kv-events: null }"
  good: "router: { kv-events: aggregated }"
flag-of-other-engine:
  bad: "aggregated: { args: { context-length: 4096 } }"
  good: "aggregated: { args: { max-model-len: 4096 } }"
false-as-text:
  bad: 'aggregated: { args: { additional-config: { fused: "false" } } }'
  good: "aggregated: { args: { additional-config: { fused: false } } }"
queued-benchmark:
  given: "benchmark: { concurrency: [64] }"
  bad: "aggregated: { tp: 8, args: { max-num-seqs: 16 } }"
  good: "aggregated: { tp: 8, args: { max-num-seqs: 64 } }"
uncaptured-batch:
  given: "benchmark: { concurrency: [64] }"
  bad: "aggregated: { tp: 8, args: { max-cudagraph-capture-size: 16 } }"
  good: "aggregated: { tp: 8, args: { max-cudagraph-capture-size: 64 } }"
capped-answers:
  given: "benchmark: { osl: 128 }"
  bad: "aggregated: { args: { override-generation-config: { max_new_tokens: 64 } } }"
  good: "aggregated: {}"
debug-benchmark:
  bad: "env: { CUDA_LAUNCH_BLOCKING: 1 }"
  good: "env: {}"
no-metrics:
  given: "prefill: {}"
  bad: "decode: { args: { disable-log-stats: true } }"
  good: "decode: {}"
meaningless-eval:
  given: "eval: { tasks: [gsm8k] }"
  bad: "aggregated: { args: { load-format: dummy } }"
  good: "aggregated: {}"
dummy-weights:
  given: "benchmark: null\nserve: {}"
  bad: "aggregated: { args: { load-format: dummy } }"
  good: "aggregated: {}"
simulated-answers:
  given: "benchmark: null\nserve: {}"
  bad: "env: { VLLM_MOE_ROUTING_SIMULATION_STRATEGY: uniform_random }"
  good: "env: {}"
needs-api-key:
  bad: "aggregated: { args: { api-key: EMPTY } }"
  good: "aggregated: {}"
port-race:
  given: "aggregated: { tp: 16 }"
  bad: "env: { VLLM_PORT: 20000 }"
  good: "ports: { vllm: 20000 }"
prefill-memory:
  given: "decode: {}"
  bad: "prefill: { args: { gpu-memory-utilization: 0.97 } }"
  good: "prefill: { args: { gpu-memory-utilization: 0.9 } }"

# vLLM rules
batch-below-sequences:
  model: experts
  bad: "aggregated: { args: { max-num-seqs: 16384 } }"
  good: "aggregated: { args: { max-num-seqs: 16384, max-num-batched-tokens: 16384 } }"
partial-prefills:
  model: experts
  bad: "aggregated: { args: { max-num-partial-prefills: 2 } }"
  good: "aggregated: { args: { long-prefill-token-threshold: 1024 } }"
limit-above-its-ceiling:
  model: experts
  bad: "aggregated: { args: { enable-lora: true, max-loras: 4, max-cpu-loras: 2 } }"
  good: "aggregated: { args: { enable-lora: true, max-loras: 4, max-cpu-loras: 4 } }"
set-in-two-places:
  model: experts
  bad: "aggregated: { args: { max-cudagraph-capture-size: 64, compilation-config: { max_cudagraph_capture_size: 128 } } }"
  good: "aggregated: { args: { max-cudagraph-capture-size: 128 } }"
graph-sizes:
  model: experts
  bad: "aggregated: { args: { cudagraph-capture-sizes: [8, 16], max-cudagraph-capture-size: 32 } }"
  good: "aggregated: { args: { cudagraph-capture-sizes: [8, 16, 32] } }"
custom-op-syntax:
  model: experts
  bad: "aggregated: { args: { compilation-config: { custom_ops: [rms_norm] } } }"
  good: "aggregated: { args: { compilation-config: { custom_ops: [+rms_norm] } } }"
eager-drops-graphs:
  bad: "aggregated: { args: { enforce-eager: true, compilation-config: { cudagraph_mode: FULL_DECODE_ONLY } } }"
  good: "aggregated: { args: { compilation-config: { cudagraph_mode: FULL_DECODE_ONLY } } }"
dropped-graphs:
  given: "aggregated: { args: { compilation-config: { cudagraph_mode: FULL_DECODE_ONLY } } }"
  bad: "aggregated: { args: { all2all-backend: deepep_high_throughput } }"
  good: "aggregated: { args: { all2all-backend: deepep_low_latency } }"
sequence-parallel-alone:
  given: "aggregated: { args: { compilation-config: { pass_config: { enable_sp: true } } } }"
  bad: "aggregated: { tp: 1 }"
  good: "aggregated: { tp: 8 }"
overlap-back-end:
  model: experts
  bad: "aggregated: { args: { enable-dbo: true } }"
  good: "aggregated: { args: { enable-dbo: true, all2all-backend: deepep_low_latency } }"
overlap-conflict:
  given: |
    vllm-version: "0.35"
    aggregated: { args: { enable-dbo: true, all2all-backend: deepep_low_latency } }
  bad: "aggregated: { pp: 2 }"
  good: "aggregated: { pp: 1 }"
removed-all2all-back-end:
  bad: "aggregated: { args: { all2all-backend: pplx } }"
  good: "aggregated: { args: { all2all-backend: deepep_low_latency } }"
idle-all2all-back-end:
  given: "aggregated: { args: { all2all-backend: deepep_low_latency } }"
  bad: "aggregated: { enable-expert-parallel: false }"
  good: "aggregated: { enable-expert-parallel: true }"
all2all-card:
  given: "gpu: b200"
  bad: "aggregated: { nodes: 2, args: { all2all-backend: flashinfer_nvlink_one_sided } }"
  good: "aggregated: { nodes: 2, args: { all2all-backend: deepep_high_throughput } }"
context-parallel-setting:
  model: few-heads
  bad: "aggregated: { tp: 8, args: { dcp-comm-backend: a2a } }"
  good: "aggregated: { tp: 8, args: { dcp-comm-backend: a2a, decode-context-parallel-size: 2 } }"
context-parallel-heads:
  model: six-heads
  bad: "aggregated: { tp: 48, args: { decode-context-parallel-size: 4 } }"
  good: "aggregated: { tp: 48, args: { decode-context-parallel-size: 2 } }"
layer-partition:
  model: experts
  given: "aggregated: { pp: 2 }"
  bad: 'env: { VLLM_PP_LAYER_PARTITION: "3,2" }'
  good: 'env: { VLLM_PP_LAYER_PARTITION: "3,1" }'
unsplit-size:
  model: hybrid
  bad: "aggregated: { tp: 32 }"
  good: "aggregated: { tp: 16 }"
executor-conflict:
  bad: "aggregated: { tp: 8, args: { distributed-executor-backend: uni } }"
  good: "aggregated: { tp: 8, args: { distributed-executor-backend: mp } }"
dense-by-name:
  given: "model: { name: meta-llama/Llama-3.3-70B-Instruct }"
  bad: "aggregated: { tp: 8 }"
  good: "aggregated: { tp: 8, enable-expert-parallel: false }"
expert-kernel-card:
  given: "gpu: h200"
  bad: "aggregated: { args: { moe-backend: flashinfer_trtllm } }"
  good: "aggregated: { args: { moe-backend: flashinfer_cutlass } }"
expert-kernel-format:
  model: fp8
  bad: "aggregated: { args: { moe-backend: flashinfer_cutedsl } }"
  good: "aggregated: { args: { moe-backend: flashinfer_trtllm } }"
mega-moe:
  given: "aggregated: { args: { moe-backend: deep_gemm_mega_moe } }"
  bad: "aggregated: { tp: 8, enable-expert-parallel: false }"
  good: "aggregated: { tp: 8 }"
uneven-experts:
  model: experts
  bad: "aggregated: { dp: 8, args: { enable-eplb: true, eplb-config: { num_redundant_experts: 4 } } }"
  good: "aggregated: { dp: 8, args: { enable-eplb: true, eplb-config: { num_redundant_experts: 8 } } }"
uneven-exchange:
  model: experts
  given: "aggregated: { args: { all2all-backend: deepep_low_latency } }"
  bad: "aggregated: { nodes: 3 }"
  good: "aggregated: { nodes: 4 }"
eplb-format:
  model: gpt-oss
  bad: "aggregated: { args: { enable-eplb: true } }"
  good: "aggregated: {}"
async-eplb:
  model: experts
  bad: "aggregated: { args: { enable-eplb: true, eplb-config: { communicator: pynccl } } }"
  good: "aggregated: { args: { enable-eplb: true, eplb-config: { communicator: pynccl, use_async: false } } }"
elastic-experts:
  model: experts
  bad: "aggregated: { args: { enable-elastic-ep: true } }"
  good: "aggregated: { args: { enable-elastic-ep: true, enable-eplb: true } }"
routed-experts:
  model: experts
  given: "aggregated: { args: { enable-return-routed-experts: true } }"
  bad: "aggregated: { pp: 2 }"
  good: "aggregated: { tp: 2 }"
lora-on-experts:
  model: experts
  given: "aggregated: { dp: 8, args: { enable-lora: true } }"
  bad: "aggregated: { args: { all2all-backend: deepep_low_latency } }"
  good: "aggregated: { args: { all2all-backend: allgather_reducescatter } }"
attention-back-end:
  model: deepseek
  given: "gpu: h200"
  bad: "aggregated: { args: { attention-backend: CUTLASS_MLA } }"
  good: "aggregated: { args: { attention-backend: FLASHMLA } }"
attention-vendor:
  given: "gpu: mi300x"
  bad: "aggregated: { args: { attention-backend: FLASHINFER } }"
  good: "aggregated: { args: { attention-backend: ROCM_AITER_FA } }"
no-attention-back-end:
  model: deepseek-sparse
  bad: "gpu: a100-80gb"
  good: "gpu: h200"
fp8-cache-card:
  given: "gpu: a100-80gb"
  bad: "aggregated: { args: { attention-backend: TRITON_ATTN, kv-cache-dtype: fp8 } }"
  good: "aggregated: { args: { attention-backend: FLASHINFER, kv-cache-dtype: fp8 } }"
flash-attention-version:
  given: "gpu: b200"
  bad: "aggregated: { args: { attention-config: { flash_attn_version: 3 } } }"
  good: "aggregated: { args: { attention-config: { flash_attn_version: 4 } } }"
sliding-window-back-end:
  model: gemma2
  given: "gpu: h200"
  bad: "aggregated: { enable-expert-parallel: false, args: { attention-backend: FLASHINFER } }"
  good: "aggregated: { enable-expert-parallel: false }"
context-parallel-back-end:
  given: "aggregated: { tp: 8, args: { decode-context-parallel-size: 2 } }"
  bad: "aggregated: { args: { attention-backend: TRITON_ATTN } }"
  good: "aggregated: { args: { attention-backend: FLASH_ATTN } }"
nvfp4-cache:
  model: deepseek
  bad: "aggregated: { args: { kv-cache-dtype: nvfp4 } }"
  good: "aggregated: { args: { kv-cache-dtype: fp8 } }"
deepseek-v4-cache:
  model: deepseek-v4
  bad: "aggregated: {}"
  good: "aggregated: { args: { kv-cache-dtype: fp8 } }"
float16-model:
  model: gemma2
  bad: "aggregated: { enable-expert-parallel: false, args: { dtype: float16 } }"
  good: "aggregated: { enable-expert-parallel: false, args: { dtype: bfloat16 } }"
format-card:
  given: "gpu: t4"
  bad: "aggregated: { args: { dtype: bfloat16 } }"
  good: "aggregated: { args: { dtype: float16 } }"
quantized-dtype:
  model: fp8
  bad: "aggregated: { args: { dtype: float32 } }"
  good: "aggregated: { args: { dtype: bfloat16 } }"
quantization-mismatch:
  model: fp8
  bad: "aggregated: { args: { quantization: awq } }"
  good: "aggregated: {}"
retired-quantization:
  model: fbgemm
  bad: "aggregated: {}"
  good: "aggregated: { args: { allow-deprecated-quantization: true } }"
e5m2-cache:
  model: fp8
  bad: "aggregated: { args: { kv-cache-dtype: fp8_e5m2 } }"
  good: "aggregated: { args: { kv-cache-dtype: fp8 } }"
split-quantized-block:
  model: fp8
  bad: "aggregated: { tp: 8, enable-expert-parallel: false }"
  good: "aggregated: { tp: 8 }"
bitsandbytes-parallel:
  model: bitsandbytes
  bad: "aggregated: { tp: 2 }"
  good: "aggregated: { pp: 2 }"
model-too-new:
  model: deepseek-v4
  given: "aggregated: { args: { kv-cache-dtype: fp8 } }"
  bad: 'vllm-version: "0.17"'
  good: 'vllm-version: "0.26"'
remote-code:
  model: own-code
  bad: "aggregated: {}"
  good: "aggregated: { args: { trust-remote-code: true } }"
model-lacks-feature:
  model: zamba
  bad: "aggregated: { pp: 2, enable-expert-parallel: false }"
  good: "aggregated: { tp: 2, enable-expert-parallel: false }"
length-above-window:
  model: gemma2
  bad: "aggregated: { enable-expert-parallel: false, args: { max-model-len: 8192, disable-sliding-window: true } }"
  good: "aggregated: { enable-expert-parallel: false, args: { max-model-len: 8192 } }"
media-item-above-batch:
  model: gemma4
  bad: "aggregated: { enable-expert-parallel: false, args: { max-num-batched-tokens: 2048 } }"
  good: "aggregated: { enable-expert-parallel: false, args: { max-num-batched-tokens: 4096 } }"
state-block-above-batch:
  model: hybrid
  bad: "aggregated: { args: { enable-prefix-caching: true, max-num-batched-tokens: 2048 } }"
  good: "aggregated: { args: { enable-prefix-caching: true, max-num-batched-tokens: 4096 } }"
state-cache-setting:
  model: hybrid
  bad: "aggregated: { args: { enable-prefix-caching: true, enable-chunked-prefill: false } }"
  good: "aggregated: { args: { enable-prefix-caching: true } }"
stochastic-rounding:
  model: hybrid
  bad: "aggregated: { args: { enable-mamba-cache-stochastic-rounding: true, mamba-backend: flashinfer, mamba-ssm-cache-dtype: float32 } }"
  good: "aggregated: { args: { enable-mamba-cache-stochastic-rounding: true, mamba-backend: flashinfer, mamba-ssm-cache-dtype: float16 } }"
speculation-incomplete:
  model: experts
  bad: "aggregated: { args: { speculative-config: { method: ngram } } }"
  good: "aggregated: { args: { speculative-config: { method: ngram, num_speculative_tokens: 3 } } }"
hyphenated-key:
  given: "aggregated: { args: { speculative-config: { method: ngram, num-speculative-tokens: 3 } } }"
  bad: 'vllm-version: "0.23"'
  good: 'vllm-version: "0.26"'
draft-kind:
  bad: "aggregated: { args: { speculative-config: { method: eagle, model: org/chat-EAGLE3, num_speculative_tokens: 3 } } }"
  good: "aggregated: { args: { speculative-config: { method: eagle3, model: org/chat-EAGLE3, num_speculative_tokens: 3 } } }"
draft-parallel-size:
  model: deepseek
  bad: "aggregated: { tp: 8, args: { speculative-config: { method: mtp, num_speculative_tokens: 1, draft_tensor_parallel_size: 2 } } }"
  good: "aggregated: { tp: 8, args: { speculative-config: { method: mtp, num_speculative_tokens: 1 } } }"
draft-length:
  model: deepseek
  bad: "aggregated: { args: { speculative-config: { method: mtp, num_speculative_tokens: 1, max_model_len: 8192 }, max-model-len: 4096 } }"
  good: "aggregated: { args: { speculative-config: { method: mtp, num_speculative_tokens: 1 }, max-model-len: 4096 } }"
lookup-range:
  model: experts
  bad: "aggregated: { args: { speculative-config: { method: ngram, num_speculative_tokens: 3, prompt_lookup_min: 4, prompt_lookup_max: 2 } } }"
  good: "aggregated: { args: { speculative-config: { method: ngram, num_speculative_tokens: 3, prompt_lookup_min: 2, prompt_lookup_max: 4 } } }"
synthetic-acceptance:
  model: deepseek
  bad: "aggregated: { args: { speculative-config: { method: mtp, num_speculative_tokens: 1, rejection_sample_method: synthetic, synthetic_acceptance_length: 2.5 } } }"
  good: "aggregated: { args: { speculative-config: { method: mtp, num_speculative_tokens: 1, rejection_sample_method: synthetic, synthetic_acceptance_length: 1.8 } } }"
no-mtp-layers:
  model: experts
  bad: "aggregated: { args: { speculative-config: { method: mtp, num_speculative_tokens: 1 } } }"
  good: "aggregated: { args: { speculative-config: { method: ngram, num_speculative_tokens: 1 } } }"
mtp-depth:
  model: deepseek
  bad: "aggregated: { args: { speculative-config: { method: mtp, num_speculative_tokens: 3 } } }"
  good: "aggregated: { args: { speculative-config: { method: mtp, num_speculative_tokens: 4 } } }"
dspark-block:
  model: deepseek-v4
  given: "aggregated: { args: { kv-cache-dtype: fp8 } }"
  bad: "aggregated: { args: { speculative-config: { method: dspark, num_speculative_tokens: 3 } } }"
  good: "aggregated: { args: { speculative-config: { method: dspark, num_speculative_tokens: 5 } } }"
fixed-speculation:
  given: "aggregated: { args: { speculative-config: { method: mtp, num_speculative_tokens: 3, num_speculative_tokens_per_batch_size: [[1, 16, 3]] } } }"
  bad: "aggregated: { dp: 8 }"
  good: "aggregated: { tp: 8 }"
eagle3-target:
  model: minimax
  given: "aggregated: { args: { speculative-config: { method: eagle3, model: org/draft, num_speculative_tokens: 3 } } }"
  bad: 'vllm-version: "0.17"'
  good: 'vllm-version: "0.26"'
speculation-with-pipeline:
  model: deepseek
  given: "aggregated: { args: { speculative-config: { method: mtp, num_speculative_tokens: 1 } } }"
  bad: "aggregated: { tp: 4, pp: 2 }"
  good: "aggregated: { tp: 8 }"
draft-slots:
  model: deepseek
  given: "aggregated: { args: { speculative-config: { method: mtp, num_speculative_tokens: 4, parallel_drafting: true } } }"
  bad: "aggregated: { args: { max-num-seqs: 1024, max-num-batched-tokens: 2048 } }"
  good: "aggregated: { args: { max-num-seqs: 256, max-num-batched-tokens: 8192 } }"
speculation-conflict:
  model: experts
  given: "aggregated: { args: { speculative-config: { method: ngram, num_speculative_tokens: 3 } } }"
  bad: "aggregated: { args: { async-scheduling: true } }"
  good: "aggregated: {}"
offload-size:
  bad: "aggregated: { args: { kv-transfer-config: { kv_role: kv_both, kv_connector: OffloadingConnector } } }"
  good: "aggregated: { args: { kv-transfer-config: { kv_role: kv_both, kv_connector: OffloadingConnector, kv_connector_extra_config: { cpu_bytes_to_use: 100000000000 } } } }"
offload-replaces-connector:
  given: "decode: {}"
  bad: "prefill: { args: { kv-offloading-size: 100 } }"
  good: "prefill: {}"
expandable-segments:
  model: experts
  given: |
    prefill: {}
    decode: {}
  bad: 'env: { PYTORCH_CUDA_ALLOC_CONF: "expandable_segments:True" }'
  good: "env: {}"
connector-without-groups:
  model: hybrid
  bad: "aggregated: { args: { kv-transfer-config: { kv_role: kv_both, kv_connector: LMCacheConnectorV1 } } }"
  good: "aggregated: { args: { kv-offloading-size: 100 } }"
state-layout:
  model: hybrid
  given: |
    prefill: {}
    decode: {}
  bad: "env: {}"
  good: "env: { VLLM_SSM_CONV_STATE_LAYOUT: DS }"
nixl-parallelism:
  given: |
    vllm-version: "0.35"
    prefill: { tp: 8 }
  bad: "decode: { tp: 8, args: { decode-context-parallel-size: 2 } }"
  good: "decode: { tp: 8, args: { decode-context-parallel-size: 8 } }"
ucx-transports:
  given: |
    gpu: h200
    prefill: {}
    decode: {}
  bad: 'env: { UCX_TLS: "rc,tcp" }'
  good: 'env: { UCX_TLS: "rc,tcp,cuda_copy,cuda_ipc" }'
events-without-cache:
  given: "aggregated: { args: { kv-events-config: { enable_kv_cache_events: true } } }"
  bad: "aggregated: { args: { enable-prefix-caching: false } }"
  good: "aggregated: { args: { enable-prefix-caching: true } }"
feature-needs-flag:
  model: experts
  bad: "aggregated: { args: { numa-bind-nodes: [0] } }"
  good: "aggregated: { args: { numa-bind-nodes: [0], numa-bind: true } }"
idle-flag:
  bad: "aggregated: { args: { lora-modules: sql=/adapters/sql } }"
  good: "aggregated: { args: { lora-modules: sql=/adapters/sql, enable-lora: true } }"
feature-conflict:
  model: experts
  bad: "aggregated: { args: { enable-per-request-metrics: true, disable-log-stats: true } }"
  good: "aggregated: { args: { enable-per-request-metrics: true } }"
media-cache-setting:
  model: vision
  bad: "aggregated: { args: { renderer-num-workers: 4 } }"
  good: "aggregated: { args: { renderer-num-workers: 4, mm-processor-cache-gb: 0 } }"
profiler-setting:
  model: experts
  bad: "aggregated: { args: { profiler-config: { profiler: torch } } }"
  good: "aggregated: { args: { profiler-config: { profiler: torch, torch_profiler_dir: /traces } } }"
structured-output-setting:
  model: experts
  bad: "aggregated: { args: { structured-outputs-config: { disable_any_whitespace: true } } }"
  good: "aggregated: { args: { structured-outputs-config: { disable_any_whitespace: true, backend: xgrammar } } }"
phase-graph-sizes:
  given: 'vllm-version: "0.35"'
  bad: "aggregated: { args: { compilation-config: { decode_cudagraph_capture_request_sizes: [8, 64], max_decode_cudagraph_capture_requests: 32 } } }"
  good: "aggregated: { args: { compilation-config: { decode_cudagraph_capture_request_sizes: [8, 64] } } }"
speculation-graph-sizes:
  given: "aggregated: { args: { speculative-config: { method: ngram, num_speculative_tokens: 7 } } }"
  bad: "aggregated: { args: { max-cudagraph-capture-size: 4 } }"
  good: "aggregated: { args: { max-cudagraph-capture-size: 64 } }"
compilation-conflict:
  model: experts
  bad: "aggregated: { args: { compilation-config: { mode: 3, backend: aot_eager } } }"
  good: "aggregated: { args: { compilation-config: { mode: 3, backend: eager } } }"
all2all-conflict:
  given: 'vllm-version: "0.35"'
  bad: "aggregated: { args: { all2all-backend: moonep, enable-eplb: true } }"
  good: "aggregated: { args: { all2all-backend: moonep } }"
attention-back-end-limit:
  model: gemma2
  given: "aggregated: { args: { hf-overrides: { attn_logit_softcapping: 50 } } }"
  bad: "aggregated: { tp: 8, enable-expert-parallel: false, args: { attention-backend: FLEX_ATTENTION } }"
  good: "aggregated: { tp: 8, enable-expert-parallel: false }"
attention-option:
  model: deepseek
  given: "gpu: h200"
  bad: "aggregated: { args: { attention-config: { mla_prefill_backend: TRTLLM_RAGGED } } }"
  good: "aggregated: { args: { attention-config: { mla_prefill_backend: FLASH_ATTN } } }"
state-replay:
  given: 'vllm-version: "0.35"'
  bad: "aggregated: { args: { use-replayssm: true, mamba-backend: flashinfer, replayssm-buffer-len: 32 } }"
  good: "aggregated: { args: { use-replayssm: true, mamba-backend: flashinfer, replayssm-buffer-len: 16 } }"
state-kernel:
  given: 'vllm-version: "0.35"'
  bad: "aggregated: { args: { mamba-ssu-algorithm: vertical } }"
  good: "aggregated: { args: { mamba-ssu-algorithm: vertical, mamba-backend: flashinfer } }"
engram-setting:
  given: 'vllm-version: "0.35"'
  bad: "aggregated: { args: { engram-config: { use_thp: true, cpu_offload: false } } }"
  good: "aggregated: { args: { engram-config: { use_thp: true } } }"
hisparse-setting:
  given: 'vllm-version: "0.35"'
  bad: "aggregated: { args: { kv-transfer-config: { kv_role: kv_both, kv_connector: HiSparseConnector } } }"
  good: "aggregated: { args: { kv-transfer-config: { kv_role: kv_both, kv_connector: HiSparseConnector, kv_connector_extra_config: { host_pool_gib: 64 } } } }"
extensible-cache:
  given: 'vllm-version: "0.35"'
  bad: "aggregated: { args: { enable-extensible-kv-cache: true, num-gpu-blocks-override: 4096 } }"
  good: "aggregated: { args: { enable-extensible-kv-cache: true } }"
linear-kernel:
  model: fp8
  bad: "aggregated: { dp: 8, args: { linear-backend: flashinfer_trtllm } }"
  good: "aggregated: { dp: 8, args: { linear-backend: deep_gemm } }"
too-few-blocks:
  model: experts
  given: "aggregated: { args: { block-size: 16, max-model-len: 8192 } }"
  bad: "aggregated: { args: { num-gpu-blocks-override: 256 } }"
  good: "aggregated: { args: { num-gpu-blocks-override: 2048 } }"
retention-interval:
  model: experts
  bad: "env: { VLLM_PREFIX_CACHE_RETENTION_INTERVAL: 4096 }"
  good: "env: {}"
loader-setting:
  model: experts
  given: "aggregated: { args: { model-loader-extra-config: { concurrency: 16 } } }"
  bad: "aggregated: { args: { load-format: safetensors } }"
  good: "aggregated: { args: { load-format: runai_streamer } }"
malformed-variable:
  model: experts
  bad: 'env: { PYTORCH_CUDA_ALLOC_CONF: "expandable_segments:true" }'
  good: 'env: { PYTORCH_CUDA_ALLOC_CONF: "expandable_segments:True" }'
variable-conflict:
  model: experts
  bad: "env: { VLLM_NIC_SELECTION_VARS: UCX_NET_DEVICES }"
  good: "env: {}"
unreadable-checkpoint:
  model: fp8
  bad: "aggregated: { args: { hf-overrides: { quantization_config: { quant_method: fp8, weight_block_size: [128, 128], activation_scheme: static } } } }"
  good: "aggregated: {}"
load-time-quantization:
  model: experts
  bad: "aggregated: { args: { quantization: fp8, quantization-config: { ignore: [lm_head] } } }"
  good: "aggregated: { args: { quantization: fp8_per_tensor, quantization-config: { ignore: [lm_head] } } }"
family-limit:
  model: diffusion
  bad: "aggregated: { args: { attention-backend: FLASHINFER } }"
  good: "aggregated: { args: { attention-backend: TRITON_ATTN } }"
speculation-option:
  model: experts
  bad: "aggregated: { args: { speculative-config: { method: ngram, num_speculative_tokens: 3, use_heterogeneous_vocab: true } } }"
  good: "aggregated: { args: { speculative-config: { method: ngram, num_speculative_tokens: 3 } } }"
speculation-schedule:
  bad: "aggregated: { tp: 8, args: { speculative-config: { method: ngram, num_speculative_tokens: 3, num_speculative_tokens_per_batch_size: [[1, 16, 3], [16, 128, 1]] } } }"
  good: "aggregated: { tp: 8, args: { speculative-config: { method: ngram, num_speculative_tokens: 3, num_speculative_tokens_per_batch_size: [[1, 16, 3], [17, 128, 1]] } } }"
speculation-metrics:
  given: 'vllm-version: "0.35"'
  bad: "aggregated: { args: { per-request-spec-decode-metrics: summary } }"
  good: "aggregated: { args: { per-request-spec-decode-metrics: summary, speculative-config: { method: ngram, num_speculative_tokens: 3 } } }"
connector-option:
  bad: "aggregated: { args: { kv-transfer-config: { kv_role: kv_both, kv_connector: NixlPushConnector, kv_connector_extra_config: { bidirectional_kv_xfer: true } } } }"
  good: "aggregated: { args: { kv-transfer-config: { kv_role: kv_both, kv_connector: NixlConnector, kv_connector_extra_config: { bidirectional_kv_xfer: true } } } }"
media-setting:
  model: experts
  bad: "aggregated: { args: { enable-lora: true, default-mm-loras: { image: /adapters/sight } } }"
  good: "aggregated: { args: { enable-lora: true } }"
sampling-conflict:
  given: 'vllm-version: "0.35"'
  bad: "aggregated: { args: { return-sampling-mask: true } }"
  good: "aggregated: { args: { return-sampling-mask: true, logprobs-mode: processed_logprobs } }"
refused-value:
  model: experts
  bad: "aggregated: { args: { numa-bind: true, numa-bind-cpus: [8-0] } }"
  good: "aggregated: { args: { numa-bind: true, numa-bind-cpus: [0-8] } }"
unread-variable:
  bad: "env: { VLLM_ATTENTION_BACKEND: TRITON_ATTN }"
  good: "aggregated: { args: { attention-backend: TRITON_ATTN } }"
bad-variable-value:
  model: experts
  bad: "env: { VLLM_USE_DEEP_GEMM: true }"
  good: "env: { VLLM_USE_DEEP_GEMM: 1 }"
refused-variable:
  given: 'vllm-version: "0.35"'
  bad: "env: { VLLM_USE_V2_MODEL_RUNNER: 0 }"
  good: "env: {}"
runner-conflict:
  model: experts
  given: "aggregated: { args: { enable-prompt-embeds: true } }"
  bad: "env: { VLLM_USE_V2_MODEL_RUNNER: 1 }"
  good: "env: {}"
lora-updates:
  given: "env: { VLLM_ALLOW_RUNTIME_LORA_UPDATING: 1 }"
  bad: "aggregated: { args: { enable-lora: true } }"
  good: "aggregated: { args: { enable-lora: true, api-server-count: 1 } }"
invariant-hybrid:
  model: hybrid
  bad: "env: { VLLM_BATCH_INVARIANT: 1 }"
  good: "env: {}"
variable-overrules-flag:
  given: "aggregated: { args: { moe-backend: deep_gemm } }"
  bad: "env: { VLLM_USE_DEEP_GEMM: 0 }"
  good: "env: {}"

# The llm-d router
unknown-plugin:
  case: "`plugins` lists `type: queue-scorrer`, or a type that only another `router-version` has."
  fix: "Write the type as that release of EPP registers it: `queue-scorer`."
bad-epp-setting:
  case: "A `prefix-based-pd-decider` has `parameters: { nonCachedToken: 16 }`."
  fix: "Write the parameter as EPP does: `nonCachedTokens`."
bad-plugin-ref:
  case: "`disagg-profile-handler` names a decider that stands after it in `plugins`."
  fix: List the decider first.
epp-conflict:
  case: There are profiles `prefill` and `decode`, but no profile handler to choose between them.
  fix: Add a `disagg-profile-handler`, with a decider.
never-disaggregates:
  case: A job with `prefill` has a `disagg-profile-handler` without `deciders`.
  fix: "Give it `deciders: { prefill: always-disagg-pd-decider }`, and list that plugin."
wrong-endpoints:
  case: The profile `prefill` has the `decode-filter`, and `decode` the `prefill-filter`.
  fix: Give each profile the filter of its own role.
rarely-disaggregates:
  case: The decider's `nonCachedTokens` is 1000, and the benchmark's prompts have 820 to 1,024 tokens.
  fix: Lower the threshold, or use `always-disagg-pd-decider`.
ignored-epp-setting:
  case: A filter in a profile has a `weight`, which only scorers take.
  fix: Remove the setting.

# Models and seats
bad-model-config:
  case: "`model.config` names a web page or a Git LFS pointer that was saved as `config.json`."
  fix: Use the `config.json` from the model's own folder.
out-of-memory:
  case: A model of 70 billion 16-bit weights is given one `h100-80gb`.
  fix: Use the layout that the message names. `rigsmith fit` lists the others.
tight-memory:
  case: The cache that is left is within a few hundred MiB of what one request of `max-model-len` needs.
  fix: Lower `max-model-len`, or allow the warning once the job is known to run.
sweep-exceeds-cache:
  case: A benchmark asks for 512 requests of 9,000 tokens at once, of a cache of 460,000 tokens.
  fix: End the sweep earlier, or give the role more GPUs.
config-of-another-model:
  case: "`model.name` is now `Qwen/Qwen3-32B`, and `model.config` still names `Qwen3-0.6B.json`."
  fix: Run `rigsmith import model Qwen/Qwen3-32B`, and name the file that it writes.
fit-unknown:
  case: "`model.config` names a file that has no `vocab_size`."
  fix: Write the whole file with `rigsmith import model`.
overhead-too-low:
  case: A seat whose weights take 15 GiB has an `overhead` of 4 GiB.
  fix: Remove `overhead` to use the estimate, or measure it with `observe --adopt`.
unpinned-overrun:
  case: An unpinned seat has 0.9 of an 80 GB GPU, and a neighbour 6 GiB of the rest.
  fix: Lower the utilization, or pin the cache.
kv-size-unknown:
  of: host
  bad: "seats: { chat: { kv-cache: 50000 tokens } }"
  good: "seats: { chat: { kv-cache: 8 GiB } }"
missing-figure:
  of: host
  bad: "seats: { chat: { overhead: null } }"
  good: "seats: { chat: { overhead: 6 GiB } }"
unknown-gpu:
  of: host
  bad: "seats: { chat: { gpus: [4] } }"
  good: "seats: { chat: { gpus: [0] } }"
used-twice:
  of: host
  bad: "gpus: [{ index: 0, memory: 24 GiB }, { index: 0, memory: 24 GiB }]"
  good: "gpus: [{ index: 0, memory: 24 GiB }, { index: 1, memory: 24 GiB }]"
open-seat:
  of: host
  bad: "seats: { chat: { bind: null } }"
  good: "seats: { chat: { bind: 127.0.0.1 } }"
job-not-a-seat:
  case: A seat's `job` has prefill and decode, spans nodes, runs SGLang or Dynamo, or has a `setup-script` or `services`.
  fix: Serve that job on Kubernetes or Slurm, or measure one whose vLLM engine fits a node.
part-of-job:
  case: "A job was measured with `workers: 4`, and one seat names it."
  fix: "Add a seat for each engine, or write `allow: { part-of-job: WHY }`."
unmounted-path:
  case: "A seat's job has `chat-template: /shared/t.jinja`."
  fix: "Add it to the seat's `volumes`."
secret-in-recipe:
  bad: "env: { HF_TOKEN: hf_abc }"
  good: 'env: { HF_TOKEN: { expand: "${HF_TOKEN}" } }'
port-in-use:
  of: host
  bad: "seats: { chat: { port: 8002 } }"
  good: "seats: { chat: { port: 8001 } }"
gpu-keep-clear:
  of: host
  bad: "gpus: [{ index: 0, memory: 24 GiB, keep-clear: true }]"
  good: "gpus: [{ index: 0, memory: 24 GiB }]"
gpu-overbooked:
  of: host
  bad: "seats: { chat: { kv-cache: 16 GiB } }"
  good: "seats: { chat: { kv-cache: 8 GiB } }"
gpu-keep-free:
  of: host
  given: "gpus: [{ index: 0, memory: 24 GiB, keep-free: 6 GiB }]"
  bad: "seats: { chat: { kv-cache: 8 GiB } }"
  good: "seats: { chat: { kv-cache: 4 GiB } }"
boot-check:
  of: host
  bad: "seats: { chat: { gpu-memory-utilization: 0.9 } }"
  good: "seats: { chat: { gpu-memory-utilization: 0.4 } }"
seat-parallelism:
  of: host
  bad: "seats: { chat: { gpus: [0], args: { tensor-parallel-size: 2 } } }"
  good: "seats: { chat: { gpus: [0] } }"
kv-too-small:
  of: host
  given: "seats: { chat: { kv-bytes-per-token: 65536, args: { max-model-len: 32768 } } }"
  bad: "seats: { chat: { kv-cache: 1 GiB } }"
  good: "seats: { chat: { kv-cache: 4 GiB } }"
no-safe-order:
  case: Two seats swap their GPUs, and neither GPU has room for both.
  fix: Roll out in two steps, and shrink or remove one seat in the first.
unpinned-seat:
  of: host
  bad: "seats: { chat: { kv-cache: null, gpu-memory-utilization: 0.5 } }"
  good: "seats: { chat: { kv-cache: 4 GiB } }"
kv-may-be-too-small:
  case: A hybrid model was seen to hold 300,000 tokens in 8 GiB, and is now pinned at 2 GiB with a `max-model-len` of 131,072.
  fix: Pin more, or lower `max-model-len`.
compose-mismatch:
  case: A seat of a stack with its own `compose` file has `env` in the host file, which never reaches the container.
  fix: Set it in the compose file.
tight-step:
  case: A seat grows beside memory that the observed file shows in use, and leaves less than `keep-free` for a time.
  fix: Free that memory and run `rigsmith observe` again, or let the seat grow less.
observed-mismatch:
  case: The observed file shows a container on GPU 1 that the host file does not list.
  fix: Add it to `seats` with its `memory`, or stop it and run `rigsmith observe` again.

# Commands
bad-compose:
  case: "`rigsmith import compose` is given a file with no service on a GPU."
  fix: Name the file that has the engines, together with any that override it.
host-exists:
  case: "`rigsmith import compose` is run a second time for one host."
  fix: Give the host another name, or add `--force` to replace its file.
host-unreachable:
  case: "`rigsmith observe` cannot log in at the host's `address`."
  fix: Make `ssh ADDRESS true` work without a prompt.
host-unreadable:
  case: The user at `address` may not talk to Docker.
  fix: Add that user to the `docker` group, or log in as another.
seat-not-running:
  case: "`rigsmith observe` is run while a seat is stopped or still loading."
  fix: Wait until it is healthy, or add `--allow-stopped`.
cannot-adopt:
  case: "`rigsmith observe --adopt` finds no KV size in a seat's log, which has been rotated."
  fix: Write the missing figure into the host file, or restart the seat and observe again.
not-importable:
  case: "`rigsmith import srt-slurm` is given a file with no `backend` section."
  fix: Name the recipe itself, not the site's `srtslurm.yaml`.
wrong-node-size:
  case: "A recipe with `gpus_per_node: 8` is imported into a cluster of 4."
  fix: Import it into a cluster of its own.
job-exists:
  case: "`rigsmith import srt-slurm` is run a second time for one recipe."
  fix: Add `--force` to replace the job.
foreign-file:
  case: "`out/jobs/big/server.sh` was written by hand before a job `big` existed."
  fix: Move the file away, and generate again.
edited-file:
  case: A flag was changed in `out/jobs/big/server.sh`.
  fix: Make the change in the recipe, and generate again.
bad-manifest:
  case: "`out/.rigsmith.json` holds the markers of a merge conflict."
  fix: Take either side of the file, and generate again.
cannot-write:
  case: "`out/` belongs to another user, or its disk is full."
  fix: Fix the permission or free some room, and generate again.
cannot-compare:
  case: "`rigsmith diff` is given a branch that a shallow clone does not have."
  fix: Fetch the branch, or name a folder.
bad-plan:
  case: A `plan.json` was cut short, or written by a newer rigsmith.
  fix: Generate it again, or update rigsmith.
engine-refuses:
  case: An SGLang role has both `enable-hierarchical-cache` and `disable-radix-cache`, and `rigsmith probe` is run.
  fix: Change what the engine's message names.
probe-unsure:
  case: A role names a draft model that is not on the machine where `probe` starts Python.
  fix: Give `--python` a command that starts the engine's Python where the files are, or use `rigsmith rehearse`.
other-build:
  case: A job is for vLLM 0.26, and the `python3` that `probe` starts has 0.36.
  fix: Give `--python` the build that will run.
no-results:
  case: "`rigsmith report` is given `out/jobs/big`, which holds scripts and no results."
  fix: Name the job's `logs-dir`, or the folder of one run.
skipped-file:
  case: A result was cut short when its job was cancelled.
  fix: Run that point again, or remove the file.
unknown-gpus:
  case: A result was copied out of its run's folder, and renamed.
  fix: Keep it beside its `plan.json`, or keep `_gpus_N` in its name.
no-common-points:
  case: "`rigsmith compare` is given two folders that each hold several jobs, of different names."
  fix: Name the folder of one job on each side, with the same lengths and concurrencies.
no-choice:
  case: "`rigsmith choose logs --rate 40` is run on sweeps of concurrency."
  fix: "Ask with `--users`, or measure with `request-rate: search`."
no-queue:
  case: "`rigsmith status` runs where `squeue` cannot reach Slurm."
  fix: Run it on a login node.
stale-out:
  case: A recipe was edited, and `rigsmith submit` was run before `generate`.
  fix: Run `rigsmith generate`, review the change, and submit again.
