// The user's token for the Hugging Face Hub, from where `hf` itself takes it.
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

export function hubToken(env = process.env): string | undefined {
  const given = (env.HF_TOKEN || env.HUGGING_FACE_HUB_TOKEN)?.trim();
  if (given) return given;
  if (/^(?:1|on|yes|true)$/i.test(env.HF_HUB_DISABLE_IMPLICIT_TOKEN ?? ""))
    return undefined;
  const home =
    env.HF_HOME || join(env.XDG_CACHE_HOME || "~/.cache", "huggingface");
  const path = (env.HF_TOKEN_PATH || join(home, "token")).replace(
    /^~(?=\/)/,
    homedir,
  );
  return existsSync(path) ? readFileSync(path, "utf8").trim() : undefined;
}
