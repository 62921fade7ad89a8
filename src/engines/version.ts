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

/** Compares only the numbers that both have, so `0.26` is level with `0.26.1`. */
export function compareVersions(a: string, b: string): number {
  const unit = [a, b].every((v) => /^v?\d+\.\d+\.\d/.test(v)) ? 1 : 1000;
  return Math.floor(versionRank(a) / unit) - Math.floor(versionRank(b) / unit);
}

export function isNewerThan(
  version: string | undefined,
  release: string,
): boolean {
  return version !== undefined && compareVersions(version, release) > 0;
}
