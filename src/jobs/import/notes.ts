import { visible } from "../../formats/plain.js";

const WIDTH = 96;

/** Reasons that several parts of an import give. */
export const DROPPED = {
  dynamo: "dropped, as Dynamo's alone; llm-d routes instead",
  connector:
    "dropped; prefill and decode use NIXL unless `kv-transfer-config` is set",
  label: "dropped, as mere labels",
  planned: "dropped, since the plan sets GPUs, ranks and ports",
  empty: "dropped, for lack of a value",
  unknown: "dropped, for lack of a counterpart",
};

/** What an import dropped or changed: one line for each reason, which names all that it applies to. */
export class Notes {
  readonly #subjects = new Map<string, Set<string>>();

  add(subject: string, reason: string): void {
    const subjects = this.#subjects.get(reason) ?? new Set();
    this.#subjects.set(reason, subjects.add(subject));
  }

  /** A wrapped list, safe for a terminal and for a comment. Routine losses come last. */
  lines(): string[] {
    const routine = Object.values(DROPPED);
    return [...this.#subjects]
      .sort(([a], [b]) => routine.indexOf(a) - routine.indexOf(b))
      .flatMap(([reason, subjects]) => {
        const names = [...subjects].map((subject) => `\`${subject}\``);
        return bullet(visible(`${names.join(", ")}: ${reason}.`));
      });
  }
}

export function noteUnmounted(
  subject: string,
  value: unknown,
  notes: Notes,
): void {
  if (
    typeof value === "string" &&
    /^\/(?:configs|model|logs)(?:\/|$)/.test(value)
  )
    notes.add(
      subject,
      "kept, but it names a folder that only srt-slurm mounts",
    );
}

function bullet(text: string): string[] {
  const lines: string[] = [];
  let line = "-";
  for (const word of text.split(/\s+/)) {
    if (line.length > 1 && line.length + word.length >= WIDTH) {
      lines.push(line);
      line = " ";
    }
    line += ` ${word}`;
  }
  return [...lines, line];
}
