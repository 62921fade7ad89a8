/**
 * The value of an `#SBATCH --option=` line. sbatch is no shell: it expands nothing, cuts an
 * unquoted word at `#`, and has no way to spell a line break, so the schema refuses those.
 */
export function sbatchValue(text: string): string {
  if (/^[\w/.,:+%@=-]+$/.test(text)) return text;
  return `"${text.replaceAll(/["\\]/g, "\\$&")}"`;
}
