// What is wrong with each chart on the page, in words.
[...document.querySelectorAll("canvas")].flatMap((canvas, index) => {
  const chart = window.Chart?.getChart(canvas);
  if (!chart) return [`chart ${index} was not made`];
  const faults = [];

  // Axes and grids are grey, so colour within the axes is data. A line of zeros lies on their edge.
  const { left, top, width, height } = chart.chartArea;
  const area = [left, top, width, height + 2].map((length) => length * chart.currentDevicePixelRatio);
  const pixels = canvas.getContext("2d").getImageData(...area).data;
  let coloured = 0;
  for (let i = 0; i < pixels.length; i += 4) {
    const [red, green, blue, alpha] = pixels.subarray(i, i + 4);
    if (alpha > 100 && Math.max(red, green, blue) - Math.min(red, green, blue) > 60) ++coloured;
  }
  if (coloured < 20) faults.push("has no data drawn");
  if (width < chart.width / 3) faults.push("leaves its data no room");

  chart.ctx.font = Chart.helpers.toFont(Chart.defaults.font).string;
  for (const [name, scale] of Object.entries(chart.scales)) {
    const { display, text } = scale.options.title;
    const lines = [text].flat();
    if (!display || lines.join("").trim() === "") faults.push(`has no label on its ${name} axis`);
    const length = Math.max(...lines.map((line) => chart.ctx.measureText(line).width));
    if (length > (scale.isHorizontal() ? scale.width : scale.height)) faults.push(`squeezes the label of its ${name} axis`);
    const names = scale.ticks.flatMap(({ label }) => label ?? []);
    const isCut = (line) => chart.ctx.measureText(line).width > scale.width;
    if (!scale.isHorizontal() && names.some(isCut)) faults.push("cuts off a name beside its axis");
  }
  return faults.map((fault) => `chart ${index} ${fault}`);
});
