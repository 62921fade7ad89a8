import { execFileSync, spawnSync } from "node:child_process";
import {
  copyFileSync,
  cpSync,
  readdirSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import type { Machine } from "./machine.js";
import { tool } from "./tools.js";

export interface Image {
  /** Programs of this machine, by name, copied to /usr/bin with their libraries. They hide busybox's. */
  programs?: string[];
  /** Programs that a test will mount, and so needs only the libraries of. */
  librariesFor?: string[];
  /** Executable files, by their path in the image. */
  files?: Record<string, string>;
  /** Dockerfile instructions, such as `ENTRYPOINT ["vllm", "serve"]`. */
  changes?: string[];
}

/** Builds an image from busybox and this machine's programs, with no registry. */
export async function buildImage(
  machine: Machine,
  tag: string,
  { programs = [], librariesFor = [], files = {}, changes = [] }: Image = {},
): Promise<void> {
  const root = mkdtempSync(join(machine.dir, "image-"));
  const place = (path: string) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    return join(root, path);
  };
  for (const name of ["busybox", ...programs])
    copyFileSync(tool(name), place(`/usr/bin/${name}`));
  for (const name of [...programs, ...librariesFor]) {
    for (const library of librariesOf(tool(name)))
      copyFileSync(library, place(library));
  }
  if (programs.includes("python3")) addPythonLibrary(place);
  for (const [path, text] of Object.entries(files))
    writeFileSync(place(path), text, { mode: 0o755 });
  const applets = execFileSync(tool("busybox"), ["--list"]).toString();
  for (const applet of applets.trim().split("\n")) {
    if (!existsSync(place(`/usr/bin/${applet}`)))
      symlinkSync("busybox", place(`/usr/bin/${applet}`));
  }
  for (const name of new Set([...applets.trim().split("\n"), ...programs])) {
    if (!existsSync(place(`/bin/${name}`)))
      symlinkSync(`../usr/bin/${name}`, place(`/bin/${name}`));
  }
  await machine.must([
    "bash",
    "-ec",
    'chmod 755 "$0"; mkdir -p -m 1777 "$0/tmp"; tar -C "$0" -c . | docker import "$@"',
    root,
    ...changes.flatMap((change) => ["--change", change]),
    "-",
    tag,
  ]);
  rmSync(root, { recursive: true });
}

/** The system's Python, with its standard library and what that links to. */
function addPythonLibrary(place: (path: string) => string): void {
  const python = "/usr/bin/python3";
  const ask = "import sysconfig; print(sysconfig.get_path('stdlib'), end='')";
  const folder = execFileSync(python, ["-c", ask], { encoding: "utf8" });
  const filter = (path: string) => !/\/(test|config-[^/]*)$/.test(path);
  cpSync(folder, place(folder), {
    recursive: true,
    preserveTimestamps: true,
    filter,
  });
  copyFileSync(python, place(python));
  const modules = join(folder, "lib-dynload");
  const binaries = readdirSync(modules).map((name) => join(modules, name));
  for (const library of new Set([python, ...binaries].flatMap(librariesOf)))
    copyFileSync(library, place(library));
}

/** Empty for a static program or a script. */
function librariesOf(program: string): string[] {
  const { stdout } = spawnSync("ldd", [program], { encoding: "utf8" });
  return stdout.match(/\/\S+(?= \(0x)/g) ?? [];
}
