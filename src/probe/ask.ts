// The one place where rigsmith starts an engine's Python.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { ENGINES } from "../engines/index.js";
import { bashWord } from "../formats/bash.js";
import { FRONT_ENDS } from "../frontends/index.js";
import type { ContainerPlan } from "../jobs/plan/types.js";
import type { Answer, Question } from "./question.js";
import shared from "./python/*?folder";

const MARK = "rigsmith-probe ";

// The program comes on standard input, so that the other machine needs no file of ours.
const START = `
import base64, json, os, signal, sys, tempfile
request = json.loads(base64.b64decode(REQUEST))
signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
with tempfile.TemporaryDirectory(prefix="rigsmith-probe-") as folder:
    os.mkdir(folder + "/rigsmith_probe")
    for name, text in request["files"].items():
        with open(folder + "/rigsmith_probe/" + name, "wb") as file:
            file.write(text.encode())
    sys.path[:] = [folder] + [path for path in sys.path if path]
    from rigsmith_probe.main import main
    main(request["questions"], folder)
`;

/** The shell command that starts a container's Python, with no GPU. */
export function pythonOf(
  container: Pick<ContainerPlan, "runtime" | "image"> | undefined,
): string {
  if (!container) return "python3";
  const { runtime, image } = container;
  const noGpu = "--env NVIDIA_VISIBLE_DEVICES=void";
  if (runtime === "apptainer")
    return `apptainer exec ${bashWord(image)} python3`;
  if (runtime === "pyxis" && /^[./]|\.sqsh$/.test(image))
    return `enroot start ${noGpu} ${bashWord(image)} python3`;
  // Pyxis writes `registry#image`.
  const name = image.replace(/^docker:\/\//, "").replace("#", "/");
  return `docker run --rm -i --network none ${noGpu} --entrypoint python3 ${bashWord(name)}`;
}

/** One answer for each question, from one start of `python`. Equal questions are asked once. */
export async function ask(
  python: string,
  questions: readonly Question[],
): Promise<Answer[]> {
  const keys = questions.map((question) => JSON.stringify(question));
  const ids = new Map(keys.map((key, id) => [key, id]));
  const parts = [...ENGINES, ...FRONT_ENDS] as readonly { probe?: object }[];
  const request = JSON.stringify({
    files: Object.assign({}, shared, ...parts.map(({ probe }) => probe)),
    questions: [...ids.values()].map((id) => ({ ...questions[id], id })),
  });

  const child = spawn(`${python} -`, { shell: "bash" });
  // A command that ends without reading is told by its missing answers.
  child.stdin.on("error", () => {});
  child.stdin.end(
    `REQUEST = "${Buffer.from(request).toString("base64")}"${START}`,
  );
  if (process.env.RIGSMITH_DEBUG) child.stderr.pipe(process.stderr);
  const [output, errors] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);

  const answers = new Map<number | undefined, Answer>();
  for (const line of output.split("\n")) {
    if (!line.startsWith(MARK) || !line.trimEnd().endsWith("}")) continue;
    const { id, ...answer } = JSON.parse(line.slice(MARK.length)) as Answer & {
      id: number;
    };
    answers.set(id, answer);
  }
  const last =
    errors.trim().split(/\r?\n/).slice(-2).join("; ") ||
    `it ended with ${child.signalCode ?? `status ${child.exitCode}`}; does it pass its standard input on?`;
  return keys.map(
    (key) =>
      answers.get(ids.get(key)) ?? {
        verdict: "unsure",
        said: `no answer came: ${last}`,
      },
  );
}
