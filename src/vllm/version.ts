/** A number that orders versions: `v0.26.1rc1` comes after `0.26` and before `0.27`. */
export function versionRank(version: string): number {
  const [major = 0, minor = 0, patch = 0] = (
    /\d+(?:\.\d+){0,2}/.exec(version)?.[0] ?? ""
  )
    .split(".")
    .map(Number);
  return major * 1e6 + minor * 1e3 + patch;
}
