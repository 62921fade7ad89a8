// Fetches a model's configuration from its folder or from the Hugging Face Hub.
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { refuse, type SourceFile } from "../diagnostics/diagnostic.js";
import { jsonText } from "../formats/json.js";
import { folderDisk, readTextFile } from "../recipe/disk.js";
import { LIMITS } from "../recipe/limits.js";
import { modelCodes } from "./codes.js";
import { parseModelConfig } from "./config.js";
import { hubToken } from "./hub-token.js";

const CONFIG = "config.json";
/** Where ModelOpt's older checkpoints say how they are quantised. */
const QUANTIZATION = "hf_quant_config.json";
const HUB_SECONDS = 60;

/** `path` is a `config.json`, or the folder that holds one. */
export function readModelFiles(path: string): SourceFile {
  const read = (file: string): SourceFile =>
    readTextFile(folderDisk("."), file, LIMITS.attachmentBytes);
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory())
    return read(path);
  const beside = join(path, QUANTIZATION);
  return withQuantization(
    read(join(path, CONFIG)),
    existsSync(beside) ? read(beside) : undefined,
  );
}

export async function fetchModelFiles(
  id: string,
  revision: string,
): Promise<SourceFile> {
  const { downloadFile } = await import("@huggingface/hub");
  const [accessToken, hubUrl] = [hubToken(), process.env.HF_ENDPOINT];
  const signal = AbortSignal.timeout(HUB_SECONDS * 1000);
  const fail = (cause: string): never =>
    refuse(
      modelCodes["cannot-import-model"],
      id,
      `there is no such folder, and the Hub gave no ${CONFIG}: ${cause}`,
      "check the name; a gated or private model needs `hf auth login` or HF_TOKEN, and a mirror HF_ENDPOINT",
    );
  const download = async (path: string): Promise<SourceFile | undefined> => {
    const blob = await downloadFile({
      repo: id,
      path,
      revision,
      xet: false,
      fetch: async (url, init) =>
        asFromHub(await fetch(url, { ...init, signal })),
      ...(accessToken ? { accessToken } : {}),
      ...(hubUrl ? { hubUrl: hubUrl.replace(/\/+$/, "") } : {}),
    });
    return blob
      ? { path: `${id}/${path}`, text: await blob.text() }
      : undefined;
  };
  const [config, quantization] = await Promise.all([
    download(CONFIG),
    download(QUANTIZATION),
  ]).catch((error: Error) =>
    fail(error.cause instanceof Error ? error.cause.message : error.message),
  );
  return withQuantization(config ?? fail("it was not found"), quantization);
}

/** The library wants two headers that mirrors leave out. Nothing is cached, so any tag will do. */
function asFromHub(response: Response): Response {
  const headers = new Headers(response.headers);
  if (!headers.has("ETag")) headers.set("ETag", '"none"');
  if (response.status === 404 && !headers.has("X-Error-Code"))
    headers.set("X-Error-Code", "EntryNotFound");
  const copy = new Response(response.body, {
    status: response.status,
    headers,
  });
  return Object.defineProperty(copy, "url", { value: response.url });
}

/** The file stays as it is, unless the quantisation has to be brought into it. */
function withQuantization(
  config: SourceFile,
  beside: SourceFile | undefined,
): SourceFile {
  const { root, raw } = parseModelConfig(config);
  if (!beside || root.quantization_config || raw.quantization_config)
    return config;
  const stated = { quant_method: "modelopt", ...parseModelConfig(beside).root };
  return {
    path: config.path,
    text: jsonText({ ...root, quantization_config: stated }),
  };
}
