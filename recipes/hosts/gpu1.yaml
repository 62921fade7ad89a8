# Nine containers on four GPUs. `roleplay` sized its KV cache by utilization, and
# took 20, 27 or 29 GiB by luck; at 29 it starved `decision`. Now every seat is pinned.
#
# From the incident that this retells: the GPUs' size; roleplay's 22 GiB at 0.47;
# coder's 77,056 tokens (1,104,674,816 bytes); small's 8 -> 5.5 GiB at 0.33; speech's
# 3,840 MiB; the 8,000 MiB floor; the clear GPU; and the free memory of GPUs 0 and 1.
# Invented to add up to those: the names, models, ports, overheads and all other sizes.
address: ops@gpu1.example.net

gpus:
  - { index: 0, memory: 97249 MiB, reserved: 480 MiB, keep-free: 4 GiB }
  - { index: 1, memory: 97249 MiB, reserved: 480 MiB, keep-free: 8000 MiB }
  - { index: 2, memory: 97249 MiB, reserved: 480 MiB, keep-free: 2 GiB }
  - { index: 3, memory: 97249 MiB, reserved: 480 MiB, keep-clear: true }

stacks:
  roleplay: { dir: /opt/docker/compose/roleplay, owner: "ops:ops" }
  general: { dir: /opt/docker/compose/general, owner: "root:docker" }
  coder:
    dir: /opt/docker/compose/coder
    compose: ../stacks/coder/compose.yaml

x-vllm: &vllm
  image: vllm/vllm-openai:v0.26.0
  volumes: [/srv/huggingface:/root/.cache/huggingface]
  env:
    HF_TOKEN: { expand: "${HF_TOKEN}" }
    VLLM_API_KEY: { expand: "${API_KEY}" }

seats:
  preview:
    <<: *vllm
    stack: general
    gpus: [0]
    model: example/preview-9b
    port: 8001
    kv-cache: 16 GiB
    overhead: 19874 MiB
  small:
    <<: *vllm
    stack: general
    gpus: [0]
    model: example/small-hybrid
    port: 8002
    kv-cache: 5.5 GiB
    overhead: 26000 MiB
    args: { max-model-len: 262144 }
  voices:
    <<: *vllm
    stack: general
    gpus: [0]
    model: example/voices-7b
    port: 8003
    kv-cache: 4 GiB
    overhead: 15904 MiB
  speech: { kind: container, gpus: [0], memory: 3840 MiB }

  roleplay:
    <<: *vllm
    stack: roleplay
    gpus: [1]
    model: example/roleplay-24b
    port: 8011
    kv-cache: 22 GiB
    overhead: 22500 MiB
    gpu-memory-utilization: 0.47
    args: { max-model-len: 32768 }
  story:
    <<: *vllm
    stack: roleplay
    gpus: [1]
    model: example/story-12b
    port: 8012
    kv-cache: 8 GiB
    overhead: 12494 MiB
  coder:
    stack: coder
    gpus: [1]
    model: { config: ../models/coder.json }
    kv-cache: 77056 tokens
    overhead: 4200 MiB
    ready-timeout: 10m
  decision: { kind: container, gpus: [1], memory: 14000 MiB }

  flash:
    <<: *vllm
    stack: general
    gpus: [2]
    model: example/flash-80b
    port: 8021
    kv-cache: fill
    overhead: 74240 MiB
