# A hand-written stack. rigsmith uploads it as it is, and sets the two CODER_ keys in its .env.
services:
  vllm-coder:
    image: vllm/vllm-openai:v0.26.0
    container_name: vllm-coder
    command: >-
      example/coder-1.5b
      --kv-cache-dtype fp8
      --max-model-len 32768
      --kv-cache-memory-bytes ${CODER_KV_CACHE_MEMORY:-1104674816}
      --gpu-memory-utilization ${CODER_GPU_MEM_UTIL:-0.06}
    environment:
      VLLM_API_KEY: ${CODER_API_KEY:-}
    ports: ["8013:8000"]
    volumes: [/srv/huggingface:/root/.cache/huggingface]
    restart: unless-stopped
    healthcheck:
      test: [CMD, curl, -fsS, "http://127.0.0.1:8000/health"]
      interval: 10s
      start_period: 10m
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, device_ids: ["1"], capabilities: [gpu] }
