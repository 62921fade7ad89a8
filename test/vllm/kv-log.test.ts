import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { BOOT_LOG_PATTERN, parseBootLog } from "../../src/engines/vllm/log.js";

const gib = (amount: number) => Math.round(amount * 2 ** 30);
const failure = (text: string) => ({ failure: expect.stringContaining(text) });

const LINES: [string, object][] = [
  ["Loading model weights took 14.9888 GB", { weights: gib(14.9888) }],
  ["Model loading took 2.8871 GiB and 3.1 seconds", { weights: gib(2.8871) }],
  ["Model loading took 2.9 GiB memory and 3.1 seconds", { weights: gib(2.9) }],
  [
    "the rest of the memory reserved for KV Cache is 11.12GiB.",
    { kvBytes: gib(11.12), pinned: false },
  ],
  ["# GPU blocks: 5691, # CPU blocks: 2048", { kvBlocks: 5691 }],
  [
    "Available KV cache memory: -3.21 GiB",
    { kvBytes: gib(-3.21), pinned: false },
  ],
  [
    "Initial free memory 50.1 GiB, reserved 22.0 GiB memory for KV Cache as specified",
    { kvBytes: gib(22), pinned: true },
  ],
  ["GPU KV cache size: 77,056 tokens", { kvTokens: 77_056 }],
  [
    "GPU KV cache size: 461,215 tokens, Maximum concurrency for 262,144 tokens per request: 1.76x",
    { kvTokens: 461_215, maxModelLen: 262_144, concurrency: 1.76 },
  ],
  ["Graph capturing finished in 9 secs, took 0.47 GiB", { graphs: gib(0.47) }],
  ["Estimated CUDA graph memory: 1.2 GiB total", { graphs: gib(1.2) }],
  [
    "CUDA graph pool memory: 0.9 GiB (actual), 1.2 GiB (estimated)",
    { graphs: gib(0.9) },
  ],
  [
    "Actual usage is 14.99 GiB for weight, 1.2 GiB for peak activation, 0.1 GiB for non-torch memory, and 0.5 GiB for CUDAGraph memory.",
    { weights: gib(14.99), activations: gib(1.2), graphs: gib(0.5) },
  ],
  [
    "Actual usage is 15.1 GiB for consumed memory (weights + non-torch), 1.2 GiB for peak activation, and 0.5 GiB for CUDAGraph memory.",
    { activations: gib(1.2), graphs: gib(0.5) },
  ],
  [
    "`--kv-cache-memory=100` to fit into requested memory, or `--kv-cache-memory=900` to fully utilize gpu memory. Current kv cache memory in use is 120 bytes.",
    { suggestedKvBytes: 100, kvBytes: 120 },
  ],
  [
    "`--kv-cache-memory=100` (1.0 GiB) to fit into requested memory, or `--kv-cache-memory=900` (9.0 GiB) to fully utilize gpu memory. Current kv cache memory in use is 2.30 GiB.",
    { suggestedKvBytes: 100, kvBytes: gib(2.3) },
  ],
  [
    "Free memory on device cuda:0 (3.5/94.97 GiB) on startup is less than desired GPU memory utilization (0.9, 85.47 GiB).",
    failure("3.5 of 94.97 GiB were free, and a utilization of 0.9 asks"),
  ],
  [
    "Error in memory profiling. Initial free memory 10.0 GiB, current free memory 30.5 GiB.",
    failure("from 10 to 30.5 GiB"),
  ],
  ["No available memory for the cache blocks.", failure("no memory was left")],
  [
    "max seq len (32768), (0.95 GiB KV cache is needed, which is larger than the available KV cache memory (0.5 GiB). Based on the available memory, the estimated maximum model length is 17248.",
    { ...failure("32,768 tokens needs 0.95 GiB"), kvTokens: 17_248 },
  ],
  [
    "max seq len (131072) is larger than the maximum number of tokens that can be stored in KV cache (23648).",
    failure("131,072 tokens, and its KV cache held 23,648"),
  ],
  [
    "max_num_seqs (256) exceeds available Mamba cache blocks (90).",
    failure("256, and it had 90"),
  ],
];

test.each(LINES)("%s", (line, expected) => {
  const input = `\u001b[0;36m(Worker_TP0 pid=7)\u001b[0m INFO 10-05 [x.py:1] ${line}\r\n`;
  expect(parseBootLog(input)).toEqual(expected);
  const picked = execFileSync("grep", ["-oE", BOOT_LOG_PATTERN], { input });
  expect(parseBootLog(picked.toString())).toEqual(expected);
});

test("the smallest rank of the last boot counts", () => {
  const log = parseBootLog(`
    Available KV cache memory: 2.0 GiB
    GPU KV cache size: 16 tokens
    Available KV cache memory: -1.0 GiB
    No available memory for the cache blocks
    Available KV cache memory: 8.02 GiB
    Available KV cache memory: 8.11 GiB
    GPU KV cache size: 178,880 tokens
    Current kv cache memory in use is 8.11 GiB`);
  expect(log).toEqual({ kvBytes: gib(8.02), kvTokens: 178_880, pinned: false });
});

test("an extensible cache's final size replaces the first, and the smallest rank's counts", () => {
  const final = (size: number) =>
    `Memory after warmup: 3.1 GiB free; 900 KV cache blocks (${size} GiB) fit within the requested 79.18 GiB.`;
  const log = [
    "Available KV cache memory: 50.0 GiB",
    final(52.5),
    final(52.75),
    "GPU KV cache size: 57,600 tokens",
  ];
  expect(parseBootLog(log.join("\n"))).toMatchObject({
    kvBytes: gib(52.5),
    kvTokens: 57_600,
    pinned: false,
  });
});
