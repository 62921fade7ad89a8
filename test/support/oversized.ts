type Files = Record<string, string>;

const range = (length: number) => Array.from({ length }, (_, index) => index);
const job = (content: string): Files => ({
  "recipes/jobs/job.yaml": content,
});
const aggregated = (role: object, more = {}) =>
  job(
    JSON.stringify({
      cluster: "c",
      model: { name: "m" },
      serve: {},
      aggregated: role,
      ...more,
    }),
  );
const chain = (length: number, bases: (next: string) => string): Files => ({
  ...job("extends: ../0.yaml"),
  ...Object.fromEntries(
    range(length).map((i) => [
      `recipes/${i}.yaml`,
      `extends: ${bases(`${i + 1}.yaml`)}`,
    ]),
  ),
  [`recipes/${length}.yaml`]: "{}",
});
const laughs = (level: number) =>
  `x-${level + 1}: &a${level + 1} [${range(9)
    .map(() => `*a${level}`)
    .join()}]`;

/** Projects past each limit, all with the cluster `c`. */
export const OVERSIZED: Record<string, Files> = {
  "file size": job(`# ${"x".repeat(5_000_000)}`),
  brackets: job(`a: ${"[".repeat(100_000)}`),
  "block nesting": job(`a:\n ${"- ".repeat(100_000)}x`),
  "nesting through aliases": job(
    [
      "x-0: &a0 x",
      ...range(200).map((i) => `x-${i + 1}: &a${i + 1} [*a${i}]`),
    ].join("\n"),
  ),
  aliases: job(["x-0: &a0 lol", ...range(12).map(laughs)].join("\n")),
  "values in a file": job(`x-a: [${"1,".repeat(120_000)}]`),
  "extends depth": chain(100, (next) => next),
  "extends breadth": chain(
    12,
    (next) =>
      `[${range(9)
        .map(() => next)
        .join()}]`,
  ),
  nodes: aggregated({ nodes: 1e9 }),
  workers: aggregated({ workers: 1e9 }),
  "tensor-parallel size": aggregated({ tp: 2 ** 40 }),
  "matrix points": aggregated(
    {},
    {
      matrix: {
        axes: Object.fromEntries(range(30).map((i) => [`env.V${i}`, [0, 1]])),
      },
    },
  ),
  "nodes in all jobs": aggregated(
    { nodes: 4096 },
    {
      matrix: { axes: { "env.V": range(4000) } },
    },
  ),
};
