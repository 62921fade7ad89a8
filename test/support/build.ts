import { execFileSync } from "node:child_process";

/** Tests run the bundled command, so it must match the source. */
export default function build() {
  if (process.env.RIGSMITH_BUILT) return;
  execFileSync(process.execPath, ["build.mjs"], { stdio: "inherit" });
}
