# Serves on Kubernetes what h200-1p1d measures.
extends: h200-1p1d.yaml
cluster: h200-kubernetes
benchmark: null
serve: { replicas: 3 }
