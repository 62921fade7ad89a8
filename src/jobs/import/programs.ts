// Which engine and router an imported job gets.
import { refuse } from "../../diagnostics/diagnostic.js";
import {
  RELEASE as SGLANG_RELEASE,
  sglangReleases,
} from "../../engines/sglang/catalogues.js";
import { OWNED_FLAGS as SGLANG_OWNED } from "../../engines/sglang/plan/command-line.js";
import { imageVersion } from "../../engines/image.js";
import { VERSION } from "../../engines/version.js";
import type { Catalogue } from "../../engines/flags/index.js";
import { cataloguesOf } from "../../engines/vllm/index.js";
import { OWNED_FLAGS as VLLM_OWNED } from "../../engines/vllm/plan/command-line.js";
import { listed } from "../../formats/plain.js";
import { workerOf, type Worker } from "../../frontends/dynamo/flags.js";
import { FRONT_ENDS } from "../../frontends/index.js";
import type { RecipeReader } from "../../recipe/reader.js";
import { importCodes } from "./codes.js";
import { DROPPED, type Notes } from "./notes.js";
import type { Section, Setting } from "./section.js";
import type { EngineName, SourceRole } from "./source.js";

/** A version for a build that the source does not name. With it, unknown flags only warn. */
export const UNKNOWN_BUILD = "dev";
const BUILD_BEFORE_ONE = "0.5-dev";

/** Sources spell their flags as before 1.0, but may be of any build. */
const IMPORTED_SGLANG = `${SGLANG_RELEASE}.dev`;

export interface ImportedPrograms {
  readonly engine: EngineName;
  readonly kind: string;
  /** Whether that is the source's own front end, whose settings then carry over. */
  readonly isKept: boolean;
  /** Of an engine's flags. */
  readonly catalogue: Catalogue;
  readonly owned: Readonly<Record<string, string>>;
  /** Set under Dynamo. */
  readonly worker: Worker | undefined;
  /** Why Dynamo's settings are dropped, where they are. */
  readonly withoutDynamo: string;
}

/** srt-slurm's names for front ends, where they are not ours. */
const KINDS = new Map([
  ["sglang", "sglang-router"],
  ["vllm", "none"],
]);

export interface ProgramsSource {
  readonly root: Section;
  readonly path: string;
  readonly engine: EngineName;
  readonly roles: readonly SourceRole[];
}

/** `wanted` is `--router`. */
export function choosePrograms(
  source: ProgramsSource,
  wanted: string | undefined,
  reader: RecipeReader,
  notes: Notes,
): ImportedPrograms {
  const { root, engine } = source;
  const asked = wanted ?? (engine === "vllm" ? "llm-d" : "keep");
  // Under llm-d, all of `frontend` is dropped unread.
  const frontend = asked === "llm-d" ? undefined : root.section("frontend");
  const type = frontend?.take("type");
  const own = frontend && ownKind(source, type, asked, notes);
  const kind = asked === "keep" ? (own ?? "") : asked;
  const able = FRONT_ENDS.filter((f) => f.engines.includes(engine));
  if (!able.some((frontEnd) => frontEnd.kind === kind)) {
    refuse(
      importCodes["not-importable"],
      asked === "keep" && type ? type.tree.place : source.path,
      `rigsmith has no router \`${kind}\` for the engine \`${engine}\``,
      `give \`--router\` ${listed(
        able.map((f) => `\`${f.kind}\``),
        "or",
      )}`,
    );
  }
  const worker = kind === "dynamo" ? workerOf(engine) : undefined;
  const isVllm = engine === "vllm";
  const catalogue = isVllm
    ? cataloguesOf(reader).for(undefined)
    : sglangReleases(reader).for(IMPORTED_SGLANG);
  return {
    engine,
    kind,
    isKept: kind === own,
    catalogue: catalogue.with(worker?.flags),
    owned: { ...(isVllm ? VLLM_OWNED : SGLANG_OWNED), ...worker?.owned },
    worker,
    withoutDynamo:
      kind === "llm-d" ? DROPPED.dynamo : "dropped, as Dynamo's alone",
  };
}

function ownKind(
  { engine, roles }: ProgramsSource,
  type: Setting | undefined,
  asked: string,
  notes: Notes,
): string {
  const typed = type?.text().trim().toLowerCase() ?? "dynamo";
  const kind = KINDS.get(typed) ?? typed.replaceAll("_", "-");
  if (asked !== "keep") {
    if (asked !== kind)
      notes.add(
        "frontend.type",
        `\`${typed}\` became \`${asked}\`, as \`--router\` asks`,
      );
    return kind;
  }
  const engines = roles.reduce((sum, { workers }) => sum + workers, 0);
  if (kind !== "none" || engines === 1) return kind;
  const reason = `\`${typed}\` is one bare engine, so \`${engine}-router\` stands before these ${engines}`;
  notes.add("frontend.type", reason);
  return `${engine}-router`;
}

/** SGLang's version. vLLM's is left to the image's tag, as its catalogues span many releases. */
export function engineVersionOf(
  root: Section,
  { engine }: ImportedPrograms,
  image: string | undefined,
  flagNames: ReadonlySet<string>,
  notes: Notes,
): string | undefined {
  if (engine !== "sglang") return undefined;
  const stated = root
    .section("identity")
    .section("frameworks")
    .take("sglang")
    ?.text();
  const tagged = imageVersion(image, "sglang");
  const numbered = [tagged, stated].find(
    (version = "") => /^v?\d/.test(version) && VERSION.pattern.test(version),
  );
  if (numbered) return numbered;
  // The flags tell on which side of 1.0 the source's build was.
  const version = flagNames.has("attn-dp-size")
    ? (tagged ?? UNKNOWN_BUILD)
    : flagNames.has("enable-dp-attention") || !tagged
      ? BUILD_BEFORE_ONE
      : tagged;
  const reason = `\`${version}\`, since the source does not say: set it, for its flags to be checked`;
  notes.add("engine-version", reason);
  return version;
}
