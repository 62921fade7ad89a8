// The commands of a project that an engine can judge: each role's, and each seat's.
import type { Role } from "../engines/role.js";
import { vllm } from "../engines/vllm/index.js";
import { untraced } from "../hosts/compose/interpolate.js";
import type { HostPlan, SeatPlan } from "../hosts/plan/host.js";
import { argvOf } from "../hosts/render/plan-file.js";
import type { Job } from "../jobs/load.js";
import type { ContainerPlan, JobPlan } from "../jobs/plan/types.js";
import type { Recipe } from "../recipe/recipe.js";
import type { Path } from "../recipe/tree.js";
import type { Service } from "../services/service.js";
import { variablesOf } from "../services/variable.js";
import { expanded, wordText, type Word } from "../services/word.js";
import { MODEL, type Launch } from "./question.js";

export interface Subject extends Launch {
  readonly recipe: Recipe;
  /** The role's or the seat's section. */
  readonly path: Path;
  /** Its name in messages, within its job or host. */
  readonly name: string;
  readonly engine: string;
  /** As the recipe names it. */
  readonly version: string | undefined;
  readonly container: Pick<ContainerPlan, "runtime" | "image"> | undefined;
  readonly job?: { readonly read: Job; readonly plan: JobPlan };
  readonly role?: Role;
}

export function jobSubjects(job: Job, plan: JobPlan): Subject[] {
  const both = { read: job, plan };
  const { image } = job.settings.container ?? {};
  const container =
    plan.kubernetes && image
      ? ({ runtime: "docker", image } as const)
      : plan.container;
  return job.roles.flatMap(({ role, settings, flags }) => {
    const own = plan.router.processes.filter((p) => p.role === role);
    // The others differ from these two only in ranks and ports.
    const asked = [own[0], own.find(({ headless }) => headless)];
    const variables = [
      ...Object.keys(settings.env ?? {}).map((name) => [role, "env", name]),
      ...Object.keys(job.settings.env ?? {}).map((name) => ["env", name]),
    ].map((path) => ({ name: path.at(-1) ?? "", path }));
    return asked
      .filter((process) => process !== undefined)
      .map(({ service, headless }) => ({
        ...programOf(service),
        env: [...service.command.env, ...service.env],
        flags,
        variables,
        gpu: job.gpu,
        gpuCount: plan.gpusPerNode,
        config: job.modelConfig,
        modelPath: plan.model.path,
        recipe: job.recipe,
        path: [role],
        name: headless ? `${role} (follower)` : role,
        engine: job.engine.known.program,
        version: job.engineVersion,
        container,
        job: both,
        ...(!headless && { role }),
      }));
  });
}

function programOf({
  command,
  flags,
}: Service): Pick<Launch, "program" | "argv"> {
  const [first = [], ...rest] = command.argv;
  const at = first[1] === "-m" ? 2 : 0;
  return {
    program: wordText(first[at] ?? ""),
    argv: [first.slice(at + 1), ...rest, ...flags],
  };
}

export function seatSubjects({ host, seats }: HostPlan): Subject[] {
  return seats
    .filter(({ seat }) => seat.state !== "retired")
    .map((plan) => {
      const { seat, command } = plan;
      const { settings, own, path } = seat;
      const image = settings.image ?? own?.image;
      const model =
        plan.override?.service.vllm?.model ??
        settings.model?.path ??
        settings.model?.name;
      const composed = [...(own?.vllm?.environment ?? [])].flatMap(
        ([name, value]) => (value ? { name, value: untraced(value) } : []),
      );
      return {
        program: "vllm",
        argv: seatArgv(plan, model),
        env: [...composed, ...variablesOf(settings.env)],
        flags: command.flags,
        variables: Object.keys(settings.env ?? {}).map((name) => ({
          name,
          path: [...path, "env", name],
        })),
        gpu: seat.gpu,
        gpuCount: seat.gpus.length,
        config: seat.config,
        modelPath: model ?? "",
        recipe: host.recipe,
        path,
        name: seat.name,
        engine: vllm.known.program,
        version: seat.version,
        container: image ? { runtime: "docker", image } : undefined,
      };
    });
}

/** As `vllm serve` takes them, whichever way the image or a script starts it. */
function seatArgv(plan: SeatPlan, model: string | undefined): Word[][] {
  const words = argvOf(plan);
  const flags: string[][] = [];
  // Python's `-m` and `-u` stand before the server's own flags.
  const server = words.findIndex((word) =>
    word.startsWith("vllm.entrypoints."),
  );
  for (const word of words.slice(server + 1)) {
    if (/^--?[a-zA-Z]/.test(word)) flags.push([word]);
    else if (word !== model || flags.at(-1)?.length === 1)
      flags.at(-1)?.push(word);
  }
  return [
    ["serve", MODEL],
    ...flags
      .filter(([flag = ""]) => !/^--model(?:=|$)/.test(flag))
      .map((flag) => flag.map(expanded)),
  ];
}
