import { spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { basename } from "node:path";
import type { Machine } from "./machine.js";
import { CACHE, tool, TOOL_PATH } from "./tools.js";

/** In the machine's private /run: `sudo docker`, which drops DOCKER_HOST, reaches the same engine. */
const SOCKET = "unix:///run/docker.sock";
const PLUGINS = "/usr/local/lib/docker/cli-plugins";

/** Gives the machine a Docker engine of its own, with Compose. It ends with the machine. */
export async function startDocker(machine: Machine): Promise<void> {
  const cgroup = basename(machine.dir);
  machine.write("/etc/docker/daemon.json", "{}");
  Object.assign(machine.env, {
    DOCKER_HOST: SOCKET,
    DOCKER_CONFIG: "/run/docker-config",
  });
  await machine.must(["mkdir", "-p", PLUGINS, "/run/docker-config"]);
  await machine.must(["ln", "-sf", tool("docker-compose"), PLUGINS]);
  if (tool("docker").startsWith(CACHE))
    symlinkSync(tool("docker"), machine.path("/usr/local/bin/docker"));

  machine.afterStop(() => removeCgroups(cgroup));
  const unpacked = `${CACHE}/docker/usr/sbin:${CACHE}/docker/usr/bin`;
  await machine.daemon(
    [
      "dockerd",
      `--host=${SOCKET}`,
      // In memory, as Docker syncs its state to disk at every change.
      "--data-root=/run/docker-data",
      "--storage-driver=overlay2",
      "--iptables=false",
      "--ip-masq=false",
      "--bridge=none",
      "--exec-opt=native.cgroupdriver=cgroupfs",
      // A relative parent keeps containers under the caller's limits.
      `--cgroup-parent=${cgroup}`,
    ],
    /API listen on/,
    { env: { PATH: `${TOOL_PATH}:${unpacked}` } },
  );
}

function removeCgroups(name: string): void {
  const ours = ["-type", "d", "-path", `*/${name}*`];
  spawnSync("find", ["/sys/fs/cgroup", "-depth", ...ours, "-delete"]);
}
