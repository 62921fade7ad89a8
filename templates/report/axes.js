// Axes for Chart.js.
const numberText = (value) =>
  value.toLocaleString("en-US", { maximumSignificantDigits: 6 });

export function axis(text, type, values) {
  const title = { display: true, text };
  const ticks = { callback: numberText, maxRotation: 0, includeBounds: false };
  if (type === "linear") {
    return { type, title, ticks, beginAtZero: true, grace: "3%" };
  }
  const known = values.length > 0 ? values : [1];
  const min = Math.min(...known) / 1.25;
  const max = Math.max(...known) * 1.25;
  return { type, title, ticks, min, max };
}

/** Puts a logarithmic axis's ticks at `values`, leaving out those that would touch. */
export function withTicks(scale, values) {
  const afterBuildTicks = (built) => {
    const gap = (scale.max / scale.min) ** (1 / 14);
    built.ticks = [];
    for (const value of values.toSorted((a, b) => a - b)) {
      const least = (built.ticks.at(-1)?.value ?? 0) * gap;
      if (value < Math.max(least, scale.min) || value > scale.max) continue;
      built.ticks.push({ value });
    }
  };
  return { ...scale, afterBuildTicks };
}

export function logAxis(text, values) {
  const scale = axis(text, "logarithmic", values);
  const range = scale.max / scale.min;
  const steps =
    range > 5000 ? [1] : range > 8 ? [1, 2, 5] : [1, 1.5, 2, 3, 4, 5, 7];
  const decades = Array.from({ length: 15 }, (_, index) => 10 ** (index - 6));
  return withTicks(
    scale,
    decades.flatMap((d) => steps.map((s) => s * d)),
  );
}
