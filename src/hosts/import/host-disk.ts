// A host's files, fetched as they are asked for. They stay in memory.
import { bashString } from "../../formats/bash.js";
import type { Disk } from "../../recipe/disk.js";

/** `run` gives the output of a bash script on the host. Paths are absolute. */
export function hostDisk(run: (script: string) => string): Disk {
  const answers = new Map<string, Buffer | undefined>();
  const ask = (test: string, command: string): Buffer | undefined => {
    const script = `${test} && printf '@rigsmith\\tdata\\t%s\\n' "$(${command} | base64 -w 0)"\nprintf '@rigsmith\\tend\\n'\n`;
    if (!answers.has(script)) {
      const data = /@rigsmith\tdata\t(\S*)/.exec(run(script))?.[1];
      answers.set(
        script,
        data === undefined ? undefined : Buffer.from(data, "base64"),
      );
    }
    return answers.get(script);
  };
  return {
    list(folder) {
      const path = bashString(folder);
      return ask(`[[ -d ${path} ]]`, `ls -A -- ${path}`)
        ?.toString()
        .split("\n")
        .filter(Boolean)
        .sort();
    },
    read(file, maxBytes) {
      const path = bashString(file);
      const bytes = ask(
        `[[ -f ${path} && -r ${path} ]]`,
        `head -c ${maxBytes + 1} -- ${path}`,
      );
      if (!bytes)
        throw new Error(
          "the host has no such file, or only root may read it (try `--sudo`)",
        );
      return bytes.length > maxBytes ? bytes.length : bytes;
    },
  };
}
