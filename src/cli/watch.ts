import { existsSync, watch as watchFolder, type FSWatcher } from "node:fs";
import { dirname, resolve } from "node:path";
import { folderDisk, type Disk } from "../recipe/disk.js";
import { reportFailure } from "./terminal.js";

// Editors save in several steps.
const SETTLE_MS = 50;

/** Calls `run` now, and again after each change in a folder that it read from. */
export function watch(
  dir: string,
  run: (disk: Disk) => Promise<unknown>,
): void {
  const disk = folderDisk(dir);
  let watchers = new Map<string, FSWatcher>();
  let timer: NodeJS.Timeout | undefined;
  let running = Promise.resolve();

  const schedule = (): void => {
    clearTimeout(timer);
    timer = setTimeout(() => (running = running.then(cycle)), SETTLE_MS);
  };

  // Folders, not files: an editor that saves by renaming would leave a file's watcher behind.
  const follow = (path: string): void => {
    let folder = resolve(dir, path);
    while (!existsSync(folder)) folder = dirname(folder);
    if (watchers.has(folder)) return;
    watchers.set(folder, watchFolder(folder, schedule).on("error", schedule));
  };

  const cycle = async (): Promise<void> => {
    const stale = watchers;
    watchers = new Map();
    await run({
      list(folder) {
        follow(folder);
        return disk.list(folder);
      },
      read(path, maxBytes) {
        follow(dirname(path));
        return disk.read(path, maxBytes);
      },
    }).catch(reportFailure);
    for (const watcher of stale.values()) watcher.close();
  };

  console.log("Watching the recipes. Stop with Ctrl-C.");
  running = cycle();
}
