import type { KubernetesSettings } from "../schema.js";

export type Labels = Readonly<Record<string, string>>;

export interface PlannedObject {
  readonly kind: string;
  readonly name: string;
  /** As `kubectl apply` reads it. */
  readonly manifest: object;
  /** Of one that makes pods. */
  readonly workload?: {
    /** A role, or `router`. */
    readonly component: string;
    readonly replicas: number;
    /** Of its pod templates. */
    readonly digest: string;
  };
}

export interface KubernetesPlan {
  readonly settings: KubernetesSettings;
  /** The engines'. */
  readonly image: string;
  /** The label of every object and pod, as `key=value`. */
  readonly selector: string;
  readonly service: string;
  /** In the order in which they are applied. */
  readonly objects: readonly PlannedObject[];
  /** The Secret, and the keys that pods read of it. */
  readonly secret: { readonly name: string; readonly keys: readonly string[] };
  /** The router's programs that have no image. */
  readonly lackImages: readonly string[];
  /** The inherited keys that mean nothing here. */
  readonly leftOut: readonly string[];
}
