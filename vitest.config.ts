import { defineConfig } from "vitest/config";
import {
  FOLDER_IMPORT,
  folderModule,
  resolveFolder,
} from "./scripts/folder-import.mjs";

const folderImports = {
  name: "folder-imports",
  enforce: "pre" as const,
  resolveId: (id: string, importer?: string) =>
    FOLDER_IMPORT.test(id) ? `\0folder:${resolveFolder(id, importer)}` : null,
  load: (id: string) =>
    id.startsWith("\0folder:") ? folderModule(id.slice(8)) : null,
};

/** Tests that start the command, generated scripts or ShellCheck. */
const SCRIPTS = [
  "test/recipe/secrets.test.ts",
  "test/{cli,release,runner,runs,support}/**/*.test.ts",
  "test/jobs/run/**/*.test.ts",
  "test/**/*command.test.ts",
  "test/{examples,library}.test.ts",
  "test/docs/manual.test.ts",
  "test/formats/quoting.test.ts",
  "test/hosts/{mistakes,output,text,import/import,observe/observe}.test.ts",
  "test/vllm/{import-help,kv,kv-verdict}.test.ts",
];

const BUILD = "test/support/build.ts";

export default defineConfig({
  test: {
    // Most tests wait for child processes, so no core need be kept for the runner.
    maxWorkers: "100%",
    projects: [
      {
        test: {
          name: "pure",
          include: ["test/**/*.test.ts"],
          exclude: [...SCRIPTS, "test/system/**", "test/engines/**"],
          env: { RIGSMITH_TESTS: "pure" },
          // Loading src/ anew for each file would take longer than most of the tests.
          isolate: false,
          testTimeout: 120_000,
        },
      },
      {
        test: {
          name: "scripts",
          include: SCRIPTS,
          globalSetup: [BUILD, "test/support/find-shellcheck.ts"],
          testTimeout: 120_000,
          hookTimeout: 120_000,
        },
      },
      {
        test: {
          name: "system",
          include: ["test/system/**/*.test.ts"],
          globalSetup: BUILD,
          fileParallelism: false,
          testTimeout: 600_000,
          hookTimeout: 300_000,
        },
      },
      {
        test: {
          name: "engines",
          include: ["test/engines/**/*.test.ts"],
          globalSetup: BUILD,
          fileParallelism: false,
          testTimeout: 900_000,
          hookTimeout: 600_000,
        },
      },
    ].map((project) => ({ ...project, plugins: [folderImports] })),
  },
});
