// Draws targets and limits across a plot, and rings the points that answer them.
/** `plot.marks` has `lines` of `{axis, value, text, colour}`, and `rings` of `{x, y, colour}`. */
export const marksPlugin = {
  id: "marks",
  afterDatasetsDraw({ ctx, chartArea, scales, marks }) {
    const { left, right, top, bottom } = chartArea;
    ctx.save();
    ctx.font = "12px system-ui, sans-serif";
    ctx.lineWidth = 1.5;
    ctx.setLineDash([6, 4]);
    for (const [turn, { axis, value, text, colour }] of (
      marks?.lines ?? []
    ).entries()) {
      const at = scales[axis].getPixelForValue(value);
      const { width } = ctx.measureText(text);
      ctx.strokeStyle = ctx.fillStyle = colour;
      ctx.beginPath();
      if (axis === "x") {
        ctx.moveTo(at, top);
        ctx.lineTo(at, bottom);
        const start =
          at + width + 6 < right ? at + 6 : Math.max(left, at - width - 6);
        ctx.fillText(text, start, top + 12 + 16 * turn);
      } else {
        ctx.moveTo(left, at);
        ctx.lineTo(right, at);
        ctx.fillText(text, left + 6, turn % 2 ? at + 15 : at - 5);
      }
      ctx.stroke();
    }
    ctx.setLineDash([]);
    ctx.lineWidth = 2;
    for (const { x, y, colour } of marks?.rings ?? []) {
      ctx.strokeStyle = colour;
      ctx.beginPath();
      ctx.arc(
        scales.x.getPixelForValue(x),
        scales.y.getPixelForValue(y),
        10,
        0,
        2 * Math.PI,
      );
      ctx.stroke();
    }
    ctx.restore();
  },
};
