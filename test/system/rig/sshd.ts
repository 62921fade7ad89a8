import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Machine } from "./machine.js";
import { tool } from "./tools.js";

/**
 * Starts a real sshd on the machine's own loopback, port 22. From then on a plain `ssh`, `scp` or
 * `ansible-playbook` run on the machine logs in with no option, as any user of the machine, at
 * localhost, the machine's name or one of `aliases`. Sessions get `machine.env` as it is now.
 */
export async function startSshd(
  machine: Machine,
  aliases: string[] = [],
): Promise<void> {
  const dir = join(machine.dir, "ssh");
  mkdirSync(dir);
  mkdirSync(machine.path("/run/sshd"));
  for (const key of ["host", "user"])
    await machine.must(["ssh-keygen", "-qted25519", "-N", "", "-f", key], {
      cwd: dir,
    });
  await machine.must(["cp", `${dir}/user.pub`, "/etc/ssh/rig_keys"]);

  const names = ["localhost", machine.name, ...aliases];
  machine.write("/etc/hosts", `127.0.0.1 ${names.join(" ")}\n`);
  machine.write(
    "/etc/ssh/ssh_config",
    `IdentityFile ${dir}/user
IdentitiesOnly yes
UserKnownHostsFile ${dir}/known_hosts
StrictHostKeyChecking accept-new
LogLevel ERROR
`,
  );
  const environment = Object.entries(machine.env)
    .filter(([name]) => name !== "HOME")
    .map(([name, value]) => `"${name}=${value}"`);
  machine.write(
    "/etc/ssh/sshd_config",
    `ListenAddress 127.0.0.1:22
HostKey ${dir}/host
AuthorizedKeysFile /etc/ssh/rig_keys
PasswordAuthentication no
StrictModes no
UsePAM no
Subsystem sftp internal-sftp
SetEnv ${environment.join(" ")}
`,
  );
  // Without PAM, sshd refuses an account whose password is locked, as root's often is.
  await machine.must(["usermod", "--password", "*", "root"]);
  // Ansible would otherwise keep its control sockets in the real home folder.
  machine.env.ANSIBLE_HOME = join(machine.dir, "ansible");
  machine.env.ANSIBLE_SSH_CONTROL_PATH_DIR = "/run/ansible";
  await machine.daemon([tool("sshd"), "-D", "-e"], /Server listening/);
}
