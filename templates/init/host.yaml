# A machine whose GPUs several containers share. After `npm run generate`, read
# out/hosts/example/README.md. To start from running stacks instead: rigsmith import compose --help
address: ops@gpu1.example.net

gpus:
  # `reserved` is the driver's share, and `keep-free` what no seat may book.
  - { index: 0, memory: 81559 MiB, reserved: 480 MiB, keep-free: 2 GiB }

stacks:
  models: { dir: /opt/compose/models } # its compose.yaml is generated

seats:
  chat:
    stack: models
    gpus: [0]
    image: vllm/vllm-openai:v0.26.0
    model: { name: Qwen/Qwen3-8B }
    port: 8001
    bind: 127.0.0.1 # this host alone; to serve others, put `api-key: { expand: "${API_KEY}" }` in args
    kv-cache: 20 GiB # pinned, so that every boot takes the same
    overhead: 20 GiB # all but the KV cache; `rigsmith observe` measures it
    args: { max-model-len: 32768 }
  # A neighbour is counted, and never touched.
  # speech: { kind: container, gpus: [0], memory: 4 GiB }
