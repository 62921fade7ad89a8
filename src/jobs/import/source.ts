// Finds the roles of an srt-slurm recipe, in either of its layouts.
import { refuse } from "../../diagnostics/diagnostic.js";
import { LIMITS } from "../../recipe/limits.js";
import { ROLES, type Role } from "../../engines/role.js";
import { importCodes } from "./codes.js";
import type { Notes } from "./notes.js";
import { type Section, type Setting } from "./section.js";

export interface SourceRole {
  readonly role: Role;
  readonly workers: number;
  /** 0 where the role lives on another's nodes. */
  readonly nodes: number | undefined;
  readonly gpus: Setting | undefined;
  readonly args: Section;
  readonly extraArgs: Setting | undefined;
  readonly env: Section;
  readonly kvEvents: Setting | undefined;
}

export type EngineName = "vllm" | "sglang";

/** The `backend` section, which newer recipes call `engine`. Refuses an engine that rigsmith does not run. */
export function openBackend(root: Section): {
  backend: Section;
  engine: EngineName;
} {
  const backend = root.section(root.isMap("engine") ? "engine" : "backend");
  const type = backend.take("type") ?? root.take("engine");
  const other = type ? undefined : backend.take("trtllm_config");
  const implied = backend.has("sglang_config") ? "sglang" : "vllm";
  const engine = other
    ? "trtllm"
    : (type?.text().trim().toLowerCase() ?? implied);
  if (engine === "vllm" || engine === "sglang") return { backend, engine };
  const name = /^(?:trt|tensorrt)/.test(engine)
    ? "TensorRT-LLM"
    : `\`${engine}\``;
  return (type ?? (other as Setting)).refuse(
    importCodes["not-importable"],
    `names the engine ${name}, and rigsmith runs only vLLM and SGLang`,
  );
}

/** Prefill with decode, or aggregated alone. */
export function readRoles(
  root: Section,
  backend: Section,
  engine: EngineName,
  path: string,
  notes: Notes,
): SourceRole[] {
  const roles = ROLES.flatMap((role) =>
    readRole(root, backend, engine, role, notes),
  );
  const [first, second, third] = roles;
  if (!first) {
    refuse(
      importCodes["not-importable"],
      path,
      "this is not an srt-slurm recipe with workers",
      "it needs `resources.agg_workers`, `resources.prefill_workers` with `decode_workers`, or `roles`",
    );
  }
  if (second?.role === "decode") {
    if (third)
      notes.add("agg", "dropped, since the job has prefill and decode");
    return [first, second];
  }
  if (first.role !== "aggregated") {
    const fate = second ? "dropped" : "runs as `aggregated`";
    notes.add(first.role, `${fate}, since the other role has no workers`);
  }
  return [{ ...(second ?? first), role: "aggregated" }];
}

function readRole(
  root: Section,
  backend: Section,
  engine: EngineName,
  role: Role,
  notes: Notes,
): SourceRole[] {
  const short = role === "aggregated" ? "agg" : role;
  const sectionIn = (parent: Section): Section =>
    parent.section(parent.has(role) ? role : short);
  const resources = root.section("resources");
  const roles = root.section("roles");
  const isListed = roles.has(role) || roles.has(short);
  const own = sectionIn(roles);

  const nodes = nodeCount(
    own.take("nodes") ?? resources.take(`${short}_nodes`),
  );
  const count = own.take("workers") ?? resources.take(`${short}_workers`);
  const workers =
    count?.integer(0, LIMITS.processes) ?? (isListed || nodes ? 1 : 0);
  if (workers === 0) {
    if (count) notes.add(count.name, "is 0, so the role is left out");
    return [];
  }
  return [
    {
      role,
      workers,
      nodes,
      gpus: own.take("gpus") ?? resources.take(`gpus_per_${short}`),
      args: own.has("args")
        ? own.section("args")
        : sectionIn(backend.section(`${engine}_config`)),
      kvEvents: own.take("kv_events"),
      extraArgs: own.take("extra_args"),
      env: own.has("env")
        ? own.section("env")
        : backend.section(`${role}_environment`),
    },
  ];
}

function nodeCount(nodes: Setting | undefined): number | undefined {
  return nodes?.text() === "colocate" ? 0 : nodes?.integer(0, LIMITS.nodes);
}
