import { expect, test } from "vitest";
import { hubToken } from "../../src/models/hub-token.js";
import { tempProject } from "../support/project.js";

test("the token is the variable's, else that of `hf auth login`", () => {
  const dir = tempProject({
    "huggingface/token": "cached\r\n",
    token: "home\n",
    other: "named",
  });
  expect(
    [
      { XDG_CACHE_HOME: dir },
      { XDG_CACHE_HOME: dir, HF_HOME: dir, HF_TOKEN: "" },
      { HF_HOME: dir, HF_TOKEN_PATH: `${dir}/other` },
      { HF_HOME: dir, HF_TOKEN: "given" },
      { HF_HOME: dir, HF_HUB_DISABLE_IMPLICIT_TOKEN: "1" },
      { HF_HOME: `${dir}/none` },
    ].map((env) => hubToken(env)),
  ).toEqual(["cached", "home", "named", "given", undefined, undefined]);
});
