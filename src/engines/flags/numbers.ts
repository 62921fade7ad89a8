// Numbers as vLLM's parser reads them: Python's int and float, and its own sizes.

const INTEGER = /^[-+]?\d+(?:_\d+)*$/;
const FLOAT = /^[-+]?(?:\d+(?:_\d+)*\.?\d*|\.\d+)(?:e[-+]?\d+)?$/i;

export function readVllmInteger(typed: string): number | undefined {
  return readIf(INTEGER, typed);
}

export function readVllmFloat(typed: string): number | undefined {
  return /^\+?inf(?:inity)?$/i.test(typed) ? Infinity : readIf(FLOAT, typed);
}

/** Lower-case units are decimal. Upper-case ones are binary, and take no fraction. */
export function readVllmSize(typed: string): number | undefined {
  const text = typed.trim();
  if (!/^(?:\d+(?:\.\d+)?[kmgt]|\d+[KMGT])$/.test(text)) {
    return readVllmInteger(text);
  }
  const unit = text.slice(-1);
  const base = unit === unit.toLowerCase() ? 1000 : 1024;
  const power = "kmgt".indexOf(unit.toLowerCase()) + 1;
  return Math.trunc(Number(text.slice(0, -1)) * base ** power);
}

function readIf(pattern: RegExp, typed: string): number | undefined {
  const text = typed.trim();
  return pattern.test(text) ? Number(text.replaceAll("_", "")) : undefined;
}
