import { expect, test } from "vitest";
import { spellingsOf } from "../../src/engines/flags/index.js";
import { shippedCatalogue } from "../../src/engines/vllm/catalogues.js";
import { planFiles } from "../support/project.js";
import { withService } from "./library.js";
import { card, hostOf } from "./support.js";

/** The same words in a seat's `extra-args`, which a job reads alike, and in its own compose file. */
function read(words: string, image = "vllm/vllm-openai:v0.26.0") {
  const seats = { chat: { "extra-args": words } };
  const { hosts } = planFiles({
    "recipes/hosts/h.yaml": hostOf([card(0, 24_576)], seats, {
      compose: "../own.yaml",
    }),
    "recipes/own.yaml": {
      services: {
        "vllm-chat": { image, command: `m ${words}`, runtime: "nvidia" },
      },
    },
  });
  const { seat, command } = hosts[0]!.seats[0]!;
  return {
    inRecipe: command.flags.map(({ name, value }) => [name, String(value)]),
    inCompose: [...seat.own!.vllm!.flags].map(([name, { text }]) => [
      name,
      text,
    ]),
  };
}

test.each([
  ["-dcp 2", "decode-context-parallel-size", "2"],
  ["-tp=2", "tensor-parallel-size", "2"],
  ["--max_model_len -1", "max-model-len", "-1"],
  ["--max-model 4K", "max-model-len", "4K"],
  ["--max-num-seq 8", "max-num-seqs", "8"],
  ["--no-enable-prefix-caching", "enable-prefix-caching", "false"],
  ["--enforce-eager", "enforce-eager", "true"],
  ["-O3", "optimization-level", "3"],
  [
    "-cc.mode 0 -cc.backend=eager",
    "compilation-config",
    '{"mode":0,"backend":"eager"}',
  ],
])("a recipe and a compose file read `%s` alike", (words, name, value) => {
  const flags = [[name, value]];
  expect(read(words)).toEqual({ inRecipe: flags, inCompose: flags });
});

test("a typo in a compose file is not taken for the flag that was meant", () => {
  expect(read("--gpu-memory-utilisation 0.5").inCompose).toEqual([
    ["gpu-memory-utilisation", "0.5"],
  ]);
});

test("`observe` is given short names and unique starts, and no other flag's name", () => {
  const of = (name: string) => spellingsOf(name, shippedCatalogue());
  expect(of("tensor-parallel-size")).toEqual(
    expect.arrayContaining(["-tp", "--tensor-parallel"]),
  );
  expect(of("kv-cache-memory-bytes")).toContain("--kv-cache-memory");
  expect(of("kv-cache-memory-bytes")).not.toContain("--kv-cache");
});

test.each([
  [["--gpu_memory_util=0.3", "--", "x"], "0.3 0"],
  [["(vllm serve m --gpu-memory-utilization 0.3)"], "0.3 0"],
  [
    ["serve --kv-cache-memory 1G \\\n  --kv-cache-memory '2.5g'"],
    " 2500000000",
  ],
  [["--kv-cache-memory=2G", "--kv-cache-dtype", "8"], " 2147483648"],
  [["--kv-cache-memory $$PIN --gpu-memory-utilization $$SHARE"], " 0"],
])("the rollout reads the figures of %j", (command, figures) => {
  const line = 'echo "${DEFINED[utilization]} ${DEFINED[kv-bytes]}"';
  const labels = { note: "--gpu-memory-utilization 0.9" };
  expect(withService({ command, labels }, line).stdout).toBe(`${figures}\n`);
});
