import { execFileSync } from "node:child_process";
import { delimiter, dirname } from "node:path";

/** Runs before the workers start, so they inherit the PATH. */
export default function findShellcheck() {
  const path = execFileSync("bash", ["scripts/find-shellcheck.sh"], {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
  });
  process.env.PATH += delimiter + dirname(path.trim());
}
