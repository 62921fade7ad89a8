import { concat, modelDir } from "../../services/word.js";
import type { Evaluator } from "../client.js";

const DEFAULT_CONTEXT = 8192;

export const lmEval: Evaluator = ({ tasks, chat }, concurrency, endpoint) => {
  const context = endpoint.contextLength ?? DEFAULT_CONTEXT;
  // Few-shot prompts need room too.
  const answer = Math.min(
    16_384,
    Math.max(context - 4096, Math.floor(context / 2)),
  );
  const options = [
    `num_concurrent=${concurrency}`,
    `max_length=${context}`,
    "tokenized_requests=False",
    "max_retries=5",
    "timeout=1800",
    ...(endpoint.trustsRemoteCode ? ["trust_remote_code=True"] : []),
  ].join(",");
  const modelArgs = concat(
    `model=${endpoint.modelName},base_url=`,
    endpoint.url,
    `/v1/${chat ? "chat/" : ""}completions,${options}`,
  );
  const withTokenizer = concat(
    modelArgs,
    ",tokenizer=",
    modelDir(endpoint.modelPath),
  );
  const defaults = [
    ["--model", chat ? "local-chat-completions" : "local-completions"],
    ...(chat ? [["--apply_chat_template"]] : []),
    ["--tasks", tasks.join(",")],
    ["--model_args", chat ? modelArgs : withTokenizer],
    ["--gen_kwargs", `max_tokens=${answer},temperature=0,top_p=1`],
    ["--log_samples"],
    ["--output_path", "eval"],
  ];
  return { words: ["lm_eval"], defaults };
};
