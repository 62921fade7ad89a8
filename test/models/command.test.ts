import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import {
  CLI,
  messagesOf,
  readTree,
  rigsmith,
  tempProject,
} from "../support/project.js";
import { MODELS } from "./support.js";

const CONFIG = JSON.stringify(MODELS["Llama-3.1-70B"]);
const fit = (words: string) =>
  rigsmith(tempProject({ "config.json": CONFIG }), [
    "fit",
    "config.json",
    ...words.split(" "),
  ]);

test("fit prints its figures, also where the model does not fit", () => {
  const fitting = fit(
    "--gpu h100-80gb --tp 2 --json -- --max_model_len=8K --kv-cache-memory-bytes 2G",
  );
  expect(fitting.status).toBe(0);
  expect(JSON.parse(fitting.stdout)).toMatchObject({
    fits: true,
    kvBytes: 2 ** 31,
    kvTokens: 13_104,
  });
  const over = fit("--gpu h100-80gb --json");
  expect(over.status).toBe(1);
  expect(JSON.parse(over.stdout)).toMatchObject({
    fits: false,
    kvBytes: 0,
    kvTokens: 0,
  });
});

test("with no size, fit lists the layouts and draws the smallest", () => {
  expect(fit("--gpu h200").stdout).toMatch(
    /Layout\n +2 +65.7 GiB .* --tp 2\n +4 .*[^]*\[W+K+a+/,
  );
});

test.each([
  ["--gpu h2000", 2, "did you mean `h200`"],
  ["--gpu h200 --tp 2 -- -tp 4", 2, "--tp is 2, but"],
  ["--gpu h200 -- --max-modle-len 8", 1, "did you mean `--max-model-len`"],
])("fit refuses %s", (words, status, message) => {
  expect(fit(words)).toMatchObject({
    status,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});

test("import model reads a folder with its quantisation, and replaces nothing unasked", () => {
  const dir = tempProject({
    "my, model/config.json": `\ufeff${CONFIG}\r\n`,
    "my, model/hf_quant_config.json": '{"quantization": {"quant_algo": "FP8"}}',
    "other/config.json": CONFIG,
  });
  const { stdout } = rigsmith(dir, ["import", "model", "my, model/"]);
  expect(stdout).toContain("67.7 GiB of weights");
  expect(stdout).toMatch(
    /^model: \{ name: "my, model", path: ".*", config: "?\.\.\/models\/my--model\.json"? \}$/m,
  );
  const before = readTree(dir);
  expect(
    rigsmith(dir, ["import", "model", "other", "--name", "my--model"]).stderr,
  ).toContain("already there");
  expect(readTree(dir)).toEqual(before);
});

test("import model fetches by name", async () => {
  const hub = createServer(({ url, headers }, response) => {
    const isThere =
      url === "/org/big/resolve/main/config.json" &&
      headers.authorization === "Bearer hf_x";
    if (!isThere) return response.writeHead(404).end();
    const range = `bytes 0-${CONFIG.length - 1}/${CONFIG.length}`;
    return response.writeHead(206, { "content-range": range }).end(CONFIG);
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void hub.close());
  await once(hub, "listening");
  const cwd = tempProject();
  const env = {
    HF_ENDPOINT: `http://127.0.0.1:${(hub.address() as AddressInfo).port}`,
    HF_TOKEN: "hf_x",
  };
  const run = (id: string) =>
    promisify(execFile)(process.execPath, [CLI, "import", "model", id], {
      cwd,
      env,
    });
  await expect(run("org/none")).rejects.toThrow("cannot-import-model");
  expect((await run("org/big")).stdout).toContain("model: { name: org/big,");
  expect(readTree(cwd)).toEqual({ "recipes/models/big.json": CONFIG });
});

test("an imported model is found by its name, and from a folder of the recipes", () => {
  const dir = tempProject({
    "recipes/clusters/c.yaml": "gpus-per-node: 8",
    "Big/config.json": CONFIG,
  });
  const inside = ["-C", "recipes/clusters"];
  rigsmith(dir, [...inside, "import", "model", "Big"]);
  expect(readTree(dir)["recipes/models/Big.json"]).toBe(CONFIG);
  const args = ["fit", "org/Big", "--gpu", "h200", "--tp", "2", "--json"];
  expect(JSON.parse(rigsmith(dir, args).stdout).fits).toBe(true);
});

test.each([
  ["Qwen/Qwen3-32B", "Llama-3.1-70B", true],
  ["org/llama-3.1-70b-instruct-FP8", "Llama-3.1-70B", false],
  ["Qwen/Qwen3-32B", "big", false],
])(
  "%s with the configuration %s.json is warned of: %s",
  (name, file, isWarned) => {
    const messages = messagesOf({
      "recipes/clusters/c.yaml": "gpus-per-node: 8",
      [`recipes/models/${file}.json`]: CONFIG,
      "recipes/jobs/j.yaml": {
        cluster: "c",
        model: { name, config: `../models/${file}.json` },
        aggregated: { tp: 8, "enable-expert-parallel": false },
        serve: {},
      },
    });
    expect(messages.includes("config-of-another-model")).toBe(isWarned);
  },
);

test("fit reads SGLang's own sizes as a role's", () => {
  const dir = tempProject({
    "config.json": JSON.stringify(MODELS["DeepSeek-R1"]),
  });
  const fit = (words: string) =>
    JSON.parse(
      rigsmith(
        dir,
        `fit config.json --gpu b200 --engine sglang --json ${words}`.split(" "),
      ).stdout,
    );
  const own = fit(
    "-- --tp-size 8 --dp-size 8 --ep-size 8 --enable-dp-attention",
  );
  expect(own).toEqual(fit("--dp 8 --expert-parallel"));
  expect(own.kvBytes / own.kvTokens).toBe(70_272);
});
