/** Also a file's name, so it has no slash. A name without numbers, such as `nightly`, is the newest. */
export const VERSION = {
  pattern: /^(?:v?\d+\.\d+|nightly|latest|main|dev)[\w.+-]{0,80}$/,
  form: "a version such as `0.26`, `v0.26.0` or `nightly`",
};

const NEWEST = 1e12;

/** A number that orders versions: `v0.26.1rc1` comes after `0.26` and before `0.27`. */
export function versionRank(version: string): number {
  const [, major, minor, patch = 0] =
    /^v?(\d+)\.(\d+)(?:\.(\d+))?/.exec(version) ?? [];
  if (major === undefined) return NEWEST;
  return Number(major) * 1e6 + Number(minor) * 1e3 + Number(patch);
}

// As Docker names it, and as Enroot and Apptainer name the file that they make of it.
const STOCK_IMAGE =
  /(?:^|[/+#])vllm(?:-openai[a-z\d_-]*?|-cpu[a-z-]*|-tpu)?[:+_-]v?(0\.\d+(?:\.\d+)?)[^/]*$/;

/** Only vLLM's own images are tagged with its version; others count their own releases. */
export function imageVersion(image: string | undefined): string | undefined {
  return STOCK_IMAGE.exec(image ?? "")?.[1];
}
