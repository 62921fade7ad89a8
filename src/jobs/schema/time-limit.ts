import { scalar } from "../../recipe/fields.js";
import { Refusal, badValue, readDuration } from "../../recipe/scalars.js";

export interface TimeLimit {
  /** As sbatch gets it. */
  readonly text: string;
  /** Undefined for no limit. */
  readonly seconds: number | undefined;
}

const SLURM_FORM = /^(?:(\d{1,4})-)?(\d{1,7})(?::(\d\d?))?(?::(\d\d?))?$/;
const FORMS = "write `HH:MM:SS`, `D-HH:MM:SS`, or a duration such as `4h`";

/** Any of Slurm's forms, or a duration. */
export const timeLimit = scalar<TimeLimit, string | number>(
  "a time limit such as `04:00:00`",
  (typed) => {
    const text = typed.trim();
    if (/^(?:unlimited|infinite)$/i.test(text)) {
      return { text: "UNLIMITED", seconds: undefined };
    }
    const seconds = /^(?:[\d.]+[dhms])+$/.test(text)
      ? readDuration(text)
      : slurmSeconds(text);
    if (seconds instanceof Refusal || !(seconds > 0)) {
      return badValue(`is not a time limit: \`${typed}\``, FORMS);
    }
    return { text: clock(seconds, text.includes("-")), seconds };
  },
  { type: ["string", "integer"] },
);

function slurmSeconds(text: string): number {
  const [, days, first = "", second, third] = SLURM_FORM.exec(text) ?? [];
  // Without days or a third part, Slurm counts from minutes.
  const [hours, minutes, seconds] =
    days === undefined && third === undefined
      ? [0, Number(first), Number(second ?? 0)]
      : [Number(first), Number(second ?? 0), Number(third ?? 0)];
  if (Number(second) > 59 || Number(third) > 59) return NaN;
  return ((Number(days ?? 0) * 24 + hours) * 60 + minutes) * 60 + seconds;
}

function clock(total: number, withDays: boolean): string {
  const days = withDays ? Math.floor(total / 86_400) : 0;
  const time = [total / 3600 - days * 24, (total / 60) % 60, total % 60]
    .map((part) => String(Math.floor(part)).padStart(2, "0"))
    .join(":");
  return days > 0 ? `${days}-${time}` : time;
}
