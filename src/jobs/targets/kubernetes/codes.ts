import { defineCodes } from "../../../diagnostics/diagnostic.js";

export const kubernetesCodes = defineCodes({
  "not-on-kubernetes": [
    "error",
    "A key, or an `expand`, means nothing on a Kubernetes cluster.",
  ],
  "no-rdma": [
    "error",
    "Pods would exchange the KV cache or a model's tensors, and have no RDMA.",
    "waivable",
  ],
  "open-service": [
    "warning",
    "A Service is exposed beyond the cluster with no API key.",
  ],
  "no-model-volume": [
    "error",
    "The weights or other files are on no volume, so pods would not find them, or would each download them.",
    "waivable",
  ],
});
