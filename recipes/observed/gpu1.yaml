# The host before the rollout. recipes/hosts/gpu1.yaml says which figures are invented.
gpus:
  - { index: 0, free: 495 MiB }
  - { index: 1, free: 3981 MiB }
seats:
  preview: { used: 36258 MiB, kv-cache: 16 GiB }
  small:
    used: 36176 MiB
    kv-cache: 8 GiB
    gpu-memory-utilization: 0.33
  voices: { used: 20000 MiB, kv-cache: 4 GiB }
  speech: { used: 3840 MiB }
  roleplay:
    used: 52848 MiB
    kv-cache: 29 GiB
    pinned: false
    gpu-memory-utilization: 0.52
  story: { used: 20686 MiB, kv-cache: 8 GiB }
  coder: { used: 5254 MiB, pinned: false }
  decision: { used: 14000 MiB }
  flash: { used: 94721 MiB, kv-cache: 20481 MiB }
