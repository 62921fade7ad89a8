// The stored form of a host's plan: out/hosts/<name>/plan.json. Unknown figures are null.

export interface HostPlanFile {
  readonly format: 1;
  readonly host: string;
  readonly address: string | null;
  /** Names the wanted state in the lock and the backups on the host. */
  readonly rollout: string;
  /** Every vLLM seat, in the order in which the rollout visits them. */
  readonly order: readonly string[];
  /** The vLLM seats, in file order. */
  readonly seats: readonly PlannedSeat[];
  readonly neighbours: readonly PlannedNeighbour[];
  readonly gpus: readonly PlannedGpu[];
  readonly stacks: readonly PlannedStack[];
  /** Seats of the observed file that the host file no longer has. No rollout stops them. */
  readonly leftRunning: readonly string[];
  /** The codes that the recipe allows, each with its reason. */
  readonly allowed?: Readonly<Record<string, string>>;
}

/** What the observed file says the rollout will do to a seat. The live host decides. */
export type SeatChange =
  "unknown" | "new" | "none" | "shrink" | "grow" | "move" | "restart" | "stop";

export interface PlannedSeat {
  readonly name: string;
  readonly stack: string;
  readonly service: string;
  /** `stopped` also for a seat whose profiles are off. */
  readonly state: "running" | "stopped" | "retired";
  readonly container: string;
  readonly gpus: readonly number[];
  readonly port: number | null;
  readonly image: string | null;
  /** On each GPU. Null for an unpinned seat. */
  readonly kvBytes: number | null;
  readonly kvTokens: number | null;
  readonly gpuMemoryUtilization: number;
  readonly overheadMiB: number | null;
  /** True where the host file gives none, and the model's configuration does. */
  readonly overheadEstimated: boolean;
  /** On each GPU; the largest, where its GPUs differ. */
  readonly footprintMiB: number;
  /** The container's command, with the pin and the utilization filled in. Secrets in the user's own compose file are hidden. */
  readonly argv: readonly string[];
  /** What the host file sets. A value from the host's `.env` is written `${NAME}`. */
  readonly env: Readonly<Record<string, string>>;
  /** What the rollout sets in the stack's `.env`. */
  readonly dotenv: Readonly<Record<string, string>>;
  /** A digest of the whole service. Between two plans, the seat restarts if this differs. */
  readonly definition: string;
  readonly change: SeatChange;
}

export interface PlannedNeighbour {
  readonly name: string;
  readonly container: string;
  readonly gpus: readonly number[];
  readonly memoryMiB: number;
}

export interface PlannedGpu {
  readonly index: number;
  readonly memoryMiB: number;
  readonly reservedMiB: number;
  readonly keepFreeMiB: number;
  readonly keepClear: boolean;
  /** Memory less `reserved` and the footprints. */
  readonly freeMiB: number;
  /** Before the rollout, by the observed file. */
  readonly observedFreeMiB: number | null;
}

export interface PlannedStack {
  readonly name: string;
  readonly dir: string;
  /** False for the user's own compose file. */
  readonly generated: boolean;
}
