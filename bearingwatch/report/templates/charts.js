// Draws the report's charts. Those in a closed section wait until it opens, and time axes zoom together.
"use strict";
const page = JSON.parse(document.getElementById("charts").textContent);
const axis = { gridcolor: "#e9ecf0", zeroline: false, automargin: true, title: { standoff: 6 } };
const template = {
  layout: {
    font: { family: "system-ui, sans-serif", size: 12, color: "#3a434d" },
    margin: { l: 44, r: 12, t: 24, b: 28 },
    hovermode: "x unified",
    modebar: { bgcolor: "transparent", color: "#aab2bb", activecolor: "#3a434d" },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", traceorder: "normal", font: { size: 11 } },
    xaxis: { ...axis, showline: true, linecolor: "#aab2bb", ticks: "outside", tickcolor: "#aab2bb" },
    yaxis: axis,
  },
};
const config = {
  responsive: true,
  displaylogo: false,
  doubleClick: "autosize",
  modeBarButtons: [["zoom2d", "pan2d", "autoScale2d", "toImage"]],
};
const timed = [];
let following = false;

async function follow(leader) {
  if (following) return;
  following = true;
  const range = leader.layout.xaxis.range;
  const behind = timed.filter((chart) => String(chart.layout.xaxis.range) !== String(range));
  await Promise.allSettled(behind.map((chart) => Plotly.relayout(chart, { "xaxis.range": [...range] })));
  following = false;
}

function draw() {
  for (const place of document.querySelectorAll("[data-chart]:not(.js-plotly-plot)")) {
    if (place.closest("details:not([open])")) continue;
    const chart = page.charts[place.dataset.chart];
    const data = chart.data.map((trace) => ("times" in trace ? { ...trace, x: page.times[trace.times] } : trace));
    if (chart.timed && timed.length) chart.layout.xaxis.range = [...timed[0].layout.xaxis.range];
    place.style.height = `${chart.layout.height}px`;
    Plotly.newPlot(place, data, { ...chart.layout, shapes: structuredClone(page.shades[chart.shades]), template }, config);
    if (chart.timed) {
      timed.push(place);
      place.on("plotly_relayout", () => follow(place));
    }
  }
}

document.addEventListener("toggle", draw, true);
window.addEventListener("hashchange", () => document.getElementById(location.hash.slice(1))?.toggleAttribute("open", true));
draw();
