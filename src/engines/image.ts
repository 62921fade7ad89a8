// What an image's name says of the engine in it.

export interface EngineImage {
  readonly engine: "vllm" | "sglang";
  /** A number, or a name such as `nightly`. */
  readonly version?: string | undefined;
  /** Whether the name is one that the engine's makers use, so that a number in its tag is the engine's. */
  readonly isOfficial?: boolean;
  /** Whether the same name gives another build tomorrow. */
  readonly isMoving?: boolean;
  /** The release that it holds unchanged. */
  readonly stock?: string | undefined;
}

const FILE = /\.(?:sqsh|squashfs|sif|simg)$/;
// As Docker names it, and as Enroot and Apptainer name the file that they make of it.
const NAME =
  /(?:^|[/+#])(?<owner>[\w.-]+[/+])?(?<name>vllm(?:-openai[a-z\d_-]*?|-cpu[a-z-]*?|-tpu|-runtime|-dev)?|sglang(?:-runtime|-dev)?|llm-d-(?:cuda|rocm|cpu|xpu))(?:(?:[:+]|[_-](?=v?\d+\.\d|nightly|latest|dev\b))(?<tag>v?\d[^/:]*|[^/:+]+))?$/;
// One digit first, since NVIDIA tags its builds of both engines by date.
const NUMBER = /^v?(\d\.\d+(?:\.\d+)?(?:\.post\d+|rc\d+)?)(.*)/;
const UNNUMBERED = /(?:^|-)(nightly|latest|dev|main)(?:-|$)/;
/** A commit or a date. */
const ONE_BUILD = /[\da-f]{7}/;
const PLATFORM =
  /^(?:-(?:cu\d+|rocm\d+|ubuntu\d+|mi\d+x|x86_64|aarch64|amd64|arm64|runtime))*$/;

/** Undefined for an image whose name tells of no engine. */
export function readImage(image = ""): EngineImage | undefined {
  const [reference = "", digest] = image.split(/@(?=sha\d+:)/);
  const isFile = FILE.test(reference);
  const groups = NAME.exec(reference.replace(FILE, ""))?.groups;
  if (!groups?.name) return undefined;
  const { name, owner = "" } = groups;
  const engine = name.startsWith("sglang") ? "sglang" : "vllm";
  // Dynamo's, AMD's and llm-d's images count releases of their own.
  if (/-runtime$|-dev$|^llm-d/.test(name)) return { engine };
  const isMakers = /^(?:vllm|lmsysorg).$/.test(owner);
  const isPulled = !isFile && !digest;
  const tag = groups.tag ?? (isPulled && isMakers ? "latest" : "");
  const [, number, rest = ""] = NUMBER.exec(tag) ?? [];
  const isStock = isMakers && name !== "vllm-tpu" && PLATFORM.test(rest);
  return {
    engine,
    version: number ?? UNNUMBERED.exec(tag)?.[1],
    isOfficial: isMakers || name.startsWith("vllm-"),
    isMoving:
      isPulled && UNNUMBERED.test(tag) && !number && !ONE_BUILD.test(tag),
    stock: isStock ? number : undefined,
  };
}

/** An image as `docker pull` takes it, from any runtime's spelling. Undefined for a file. */
export function pullName(image = ""): string | undefined {
  const name = image.replace(/^docker:\/\//, "").replace("#", "/");
  return /^$|^[./~]|:\/\//.test(name) || FILE.test(name) ? undefined : name;
}

export function imageVersion(
  image: string | undefined,
  engine: EngineImage["engine"] = "vllm",
): string | undefined {
  const read = readImage(image);
  return read?.engine === engine ? read.version : undefined;
}
