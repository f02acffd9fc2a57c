// Draws what was expected of a signal behind its readings. The dashboard uses this too.

/**
 * @param {!CanvasRenderingContext2D} context
 * @param {!Dygraph} chart
 * @param {number[][]} points Each is an x, the expected value, and the band's low and high end.
 *     One that has only an x is a gap.
 * @param {{band: string, line: string}} colours
 */
function drawExpected(context, chart, points, colours) {
  const stretches = [[]];
  for (const [x, ...values] of points) {
    if (Number.isFinite(values[0])) {
      stretches.at(-1).push([chart.toDomXCoord(x), ...values.map((y) => chart.toDomYCoord(y))]);
    } else if (stretches.at(-1).length > 0) {
      stretches.push([]);
    }
  }
  const {x, y, w, h} = chart.getArea();
  context.save();
  context.beginPath();
  context.rect(x, y, w, h);
  context.clip();
  Object.assign(context, {fillStyle: colours.band, strokeStyle: colours.line, lineWidth: 1.25});
  for (const stretch of stretches) {
    context.beginPath();
    for (const [left, , low] of stretch) context.lineTo(left, low);
    for (const [left, , , high] of [...stretch].reverse()) context.lineTo(left, high);
    context.fill();
    context.beginPath();
    for (const [left, expected] of stretch) context.lineTo(left, expected);
    context.stroke();
  }
  context.restore();
}
