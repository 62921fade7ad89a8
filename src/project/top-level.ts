// The files at the top of out/. `generate NAME` writes them too, so none may depend on which jobs there are.
import submitJobs from "../../templates/submit.sh?raw";
import {
  TOP_LEVEL_NOTICE,
  plainFile,
  script,
  type FileMap,
} from "../output/files.js";

const PRETTIER_SETTINGS = `# ${TOP_LEVEL_NOTICE}
# The range to format is empty, so Prettier leaves every file in this folder as it is.
rangeEnd: 0
`;

const GIT_ATTRIBUTES = `# ${TOP_LEVEL_NOTICE}
# Reviews on GitHub and GitLab fold these: they are alike in every folder, or repeat what README.md and server.sh say.
/jobs/*/plan.json linguist-generated gitlab-generated
/jobs/*/run.sh linguist-generated gitlab-generated
/jobs/*/submit.sh linguist-generated gitlab-generated
/jobs/*/lib/** linguist-generated gitlab-generated
/hosts/*/lib/** linguist-generated gitlab-generated
`;

export const SUBMIT_SCRIPT = submitJobs.replace(
  "\n",
  `\n# ${TOP_LEVEL_NOTICE}\n`,
);

export function topLevelFiles(): FileMap {
  return new Map([
    [".gitattributes", plainFile(GIT_ATTRIBUTES)],
    [".prettierrc", plainFile(PRETTIER_SETTINGS)],
    ["submit.sh", script(SUBMIT_SCRIPT)],
  ]);
}
