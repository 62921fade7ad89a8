import { chmodSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import {
  readTree,
  rigsmith,
  tempProject,
  writeFiles,
  type Files,
} from "../../support/project.js";

export interface Container {
  pids: number[];
  args?: string[];
  log?: string;
  state?: object;
  labels?: object;
}

export interface HostState {
  /** As `nvidia-smi` prints them. */
  cards: string;
  /** Rows of `pid, MiB`, by card. */
  processes: Record<number, string>;
  containers: Record<string, Container>;
}

// Each answers only the plainest forms of its commands, and notes how it was called.
const PROGRAMS = {
  ssh: 'shift; exec "$@"',
  sudo: 'shift; exec "$@"',
  "nvidia-smi": `case $1 in
    --query-gpu=index,name,memory.total,memory.reserved,*) cat "$STATE/cards" ;;
    -i) cat "$STATE/processes/$2" 2>/dev/null || true ;;
    *) echo 'Field is not a valid field to query.'; exit 2 ;;
  esac`,
  docker: `case $1 in
    ps) [[ $2 != --format ]] || ls "$STATE/containers" ;;
    top) cat "$STATE/containers/$2/top" ;;
    inspect | logs) cat "$STATE/containers/\${*: -1}/$1" 2>/dev/null ||
      { echo "Error: No such object: $2" >&2; exit 1; } ;;
    *) exit 1 ;;
  esac`,
};

function filesOf({ cards, processes, containers }: HostState): Files {
  const files: Files = { cards };
  for (const [gpu, rows] of Object.entries(processes)) {
    files[`processes/${gpu}`] = rows;
  }
  for (const [name, container] of Object.entries(containers)) {
    const { pids, args = [], log = "", state, labels } = container;
    const inspected = {
      Args: ["serve", ...args],
      State: { Status: "running", Health: { Status: "healthy" }, ...state },
      Config: {
        Env: ["HF_TOKEN=hidden"],
        Image: "vllm/vllm-openai:v0.26.0",
        Labels: { note: 'hidden "]}', ...labels },
      },
    };
    files[`containers/${name}/inspect`] = JSON.stringify([inspected]);
    files[`containers/${name}/top`] = ["PID", ...pids, ""].join("\n");
    files[`containers/${name}/logs`] = log;
  }
  return files;
}

/** A project whose `ssh` leads to stand-ins on this machine. `programs` replaces some of them. */
export function pretendHost(
  project: Files,
  state: HostState,
  programs: Record<string, string> = {},
) {
  const [dir, bin] = [tempProject(project), tempProject()];
  for (const [name, body] of Object.entries({ ...PROGRAMS, ...programs })) {
    const note = `echo "${name} $*" >>"$STATE/../calls"`;
    writeFiles(bin, { [name]: `#!/usr/bin/env bash\n${note}\n${body}\n` });
    chmodSync(join(bin, name), 0o755);
  }
  const env = { PATH: `${bin}:${process.env.PATH}`, STATE: `${bin}/state` };
  const become = (next: HostState) => {
    rmSync(env.STATE, { recursive: true, force: true });
    writeFiles(env.STATE, filesOf(next));
  };
  become(state);
  const read = (name: string) =>
    existsSync(join(bin, name)) ? readFileSync(join(bin, name), "utf8") : "";
  return {
    dir,
    env,
    become,
    read,
    files: () => readTree(dir),
    observe: (...flags: string[]) =>
      rigsmith(dir, ["observe", "gpu1", ...flags], env),
  };
}
