// Finds the roles of an srt-slurm recipe, in either of its layouts.
import { refuse } from "../../diagnostics/diagnostic.js";
import { LIMITS } from "../../recipe/limits.js";
import { ROLES, type Role } from "../../engines/role.js";
import { importCodes } from "./codes.js";
import { DROPPED, type Notes } from "./notes.js";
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
}

/** The `backend` section, which newer recipes call `engine`. Refuses engines other than vLLM. */
export function openBackend(root: Section): Section {
  const backend = root.section(root.isMap("engine") ? "engine" : "backend");
  const type = backend.take("type") ?? root.take("engine");
  if (type && type.text().trim().toLowerCase() !== "vllm") {
    const reason = `is \`${type.text()}\`, and rigsmith runs only vLLM`;
    type.refuse(importCodes["not-importable"], reason);
  }
  const other = backend.take("sglang_config") ?? backend.take("trtllm_config");
  if (other && !type) {
    const reason = "is for another engine, and rigsmith runs only vLLM";
    other.refuse(importCodes["not-importable"], reason);
  }
  return backend;
}

/** Prefill with decode, or aggregated alone. */
export function readRoles(
  root: Section,
  backend: Section,
  path: string,
  notes: Notes,
): SourceRole[] {
  const roles = ROLES.flatMap((role) => readRole(root, backend, role, notes));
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
  own.drop(notes, DROPPED.dynamo, "kv_events");
  return [
    {
      role,
      workers,
      nodes,
      gpus: own.take("gpus") ?? resources.take(`gpus_per_${short}`),
      args: own.has("args")
        ? own.section("args")
        : sectionIn(backend.section("vllm_config")),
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
