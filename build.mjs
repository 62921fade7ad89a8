import { rmSync } from "node:fs";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });

await build({
  entryPoints: { cli: "src/cli/main.ts", index: "src/index.ts" },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  // Bundled CommonJS packages call require() for Node's own modules.
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
  plugins: [
    {
      name: "raw-imports",
      setup(bundler) {
        bundler.onLoad({ filter: /./ }, async ({ path, suffix }) => {
          if (suffix !== "?raw") return undefined;
          const { readFile } = await import("node:fs/promises");
          return { contents: await readFile(path), loader: "text" };
        });
      },
    },
  ],
});
