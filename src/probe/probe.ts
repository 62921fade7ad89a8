// Asks each role's and seat's engine whether it takes its command.
import { checkResolvedRoles } from "../jobs/check/resolved-roles.js";
import { ask, pythonOf } from "./ask.js";
import { questionOf } from "./question.js";
import { checkBuild, qualified, report, type Finding } from "./report.js";
import type { Subject } from "./subjects.js";

/**
 * Reports to the subjects' recipes. Gives a list of findings for each of `pythons`, in the order of `subjects`.
 * With no `pythons`, there is one list, from each subject's own container.
 */
export async function probe(
  subjects: readonly Subject[],
  pythons: readonly string[],
  onStart: (python: string, commands: number) => void,
): Promise<Finding[][]> {
  const rounds: Finding[][] = [];
  for (const given of pythons.length > 0 ? pythons : [undefined]) {
    const commands = subjects.map((s) => given ?? pythonOf(s.container));
    const findings: Finding[] = [];
    for (const python of new Set(commands)) {
      const own = subjects.filter((_, at) => commands[at] === python);
      onStart(python, own.length);
      const answers = await ask(python, own.map(questionOf));
      for (const [at, subject] of own.entries()) {
        const answer = answers[at] ?? { verdict: "unsure" };
        findings[subjects.indexOf(subject)] = {
          ...qualified(subject, answer, given !== undefined),
          subject,
          python,
        };
      }
    }
    findings.forEach(report);
    checkResolved(findings);
    // A second build is another on purpose.
    if (rounds.length === 0) findings.forEach(checkBuild);
    rounds.push(findings);
  }
  return rounds;
}

/** Holds what the engines chose by themselves to the rules across roles, and against the workloads. */
function checkResolved(findings: readonly Finding[]): void {
  const taken = findings.filter(({ verdict }) => verdict === "taken");
  for (const job of new Set(taken.map(({ subject }) => subject.job))) {
    if (!job) continue;
    checkResolvedRoles(job.read, job.plan.shapes, (role) => {
      const { resolved } =
        taken.find(
          ({ subject }) =>
            subject.job === job && subject.role === role.shape.role,
        ) ?? {};
      return job.read.engine.amend(role, (name) => {
        const value = resolved?.[name];
        return typeof value === "number" && value > 0 ? value : undefined;
      });
    });
  }
}
