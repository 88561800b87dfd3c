// Draws lintel-eval's results. People's and files' names reach the page only as textContent.
"use strict";

const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333"];

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.color = "#39434f";
Chart.defaults.plugins.legend.position = "bottom";
Chart.defaults.plugins.legend.labels.boxWidth = 14;

function add(parent, tag, text = "", className = "") {
  return parent.appendChild(
    Object.assign(document.createElement(tag), { textContent: text, className }));
}

function groupBy(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) groups.set(keyOf(row), [...(groups.get(keyOf(row)) ?? []), row]);
  return [...groups];
}

function addTable(parent, columns, rows) {
  const table = add(add(parent, "div", "", "scroll"), "table");
  const align = (column) =>
    (/^\D/.test(rows[0][column.key] ?? 0) ? "" : "number");
  const head = add(table, "tr");
  for (const column of columns) add(head, "th", column.heading, align(column));
  for (const row of rows) {
    const line = add(table, "tr");
    for (const column of columns) {
      const value = row[column.key] ?? "-";
      add(line, "td", value.toFixed?.(column.decimals) ?? value, align(column));
    }
  }
}

function addFolded(parent, summary) {
  const details = add(parent, "details");
  add(details, "summary", summary);
  return details;
}

const axis = (text, more = {}) => ({ type: "linear", title: { display: true, text }, ...more });

// Labels only 1, 2 and 5 times a power of ten.
const logAxis = (text, more = {}) => axis(text, {
  type: "logarithmic",
  afterBuildTicks: (scale) => {
    scale.ticks = scale.ticks.filter(({ value }) => /^[125]\.0e/.test(value.toExponential(1)));
  },
  ticks: { callback: (value) => +value.toPrecision(6), maxRotation: 0 },
  ...more,
});

// Each of `lines` has a label and [x, y] points, and may have more of Chart.js's dataset options.
function addChart(parent, title, x, y, lines) {
  const datasets = lines.map(({ points, colour, ...more }, i) => ({
    data: points.map(([x, y]) => ({ x, y })),
    showLine: true,
    borderWidth: 2,
    pointRadius: points.length > 12 ? 0 : 3,
    pointHitRadius: 6,
    clip: 4,
    borderColor: COLOURS[(colour ?? i) % COLOURS.length],
    backgroundColor: COLOURS[(colour ?? i) % COLOURS.length] + "40",
    borderDash: (colour ?? i) < COLOURS.length ? [] : [6, 3],
    ...more,
  }));
  const plugins = { title: { display: true, text: title, font: { size: 14 } } };
  new Chart(add(add(parent, "div", "", "chart"), "canvas"),
    { type: "scatter", data: { datasets }, options: { scales: { x, y }, plugins } });
}

// Draws the chosen one of `choices`, which are [label, value] pairs.
function addChooser(parent, label, choices, first, draw) {
  const select = add(add(parent, "label", `${label} `), "select");
  for (const [text] of choices) add(select, "option", text);
  select.selectedIndex = first;
  const charts = add(parent, "div", "", "charts");
  select.onchange = () => {
    for (const canvas of charts.querySelectorAll("canvas")) Chart.getChart(canvas).destroy();
    charts.replaceChildren();
    draw(charts, choices[select.selectedIndex][1]);
  };
  select.onchange();
}

function addHistogram(parent, title, score, row, names) {
  const lines = names.map((label, i) => ({
    label, points: row.histogram.map((bin) => [bin[0], bin[i + 1]]), stepped: "middle", fill: true,
  }));
  addChart(parent, title, axis(score, { bounds: "data" }), axis("per cent of tries", { min: 0 }),
    lines);
}

function byFeatures(rows, x, y, more = {}) {
  return groupBy(rows, (row) => row.features).map(([features, own], colour) => ({
    ...more, colour, points: own.map((row) => [row[x], row[y]]),
    label: [features, more.label].filter(Boolean).join(", "),
  }));
}

const DRAW = {
  table: (parent, { columns, rows }) => addTable(parent, columns, rows),
  rank(parent, { columns, rows }) {
    const setup = (row) => row.probe_list ?? `${row.photos} photo${row.photos > 1 ? "s" : ""}`;
    const groups = groupBy(rows, (row) => `${row.features}, ${setup(row)}`);
    const methods = groupBy(rows, (row) => row.method).map(([method]) => method);
    const spread = (row) => (row.deviation === null ? "" : ` ± ${row.deviation.toFixed(1)}`);
    addTable(parent,
      [...columns.slice(0, 3), ...methods.map((key) => ({ key, heading: key }))],
      groups.map(([, own]) => ({ ...own[0], ...Object.fromEntries(
        own.map((row) => [row.method, row.rank_1.toFixed(1) + spread(row)])) })));
    addChooser(parent, "Curves for", groups, 0, (charts, own) => {
      const lines = (pointsOf) => own.map((row) => (
        { label: row.method, colour: methods.indexOf(row.method), points: pointsOf(row) }));
      addChart(charts, "Cumulative match (CMC)", axis("rank", { min: 1, ticks: { precision: 0 } }),
        axis("per cent of probes", { max: 100 }), lines((row) => row.cmc.map((y, i) => [i + 1, y])));
      addChart(charts, "Detection error trade-off (DET)",
        logAxis("a wrong person above the threshold, per cent", { max: 100 }),
        axis("the right person below it, per cent", { min: 0 }), lines((row) => row.det));
      for (const row of own.slice(-2)) {
        addHistogram(charts, `Scores of ${row.method}`, "score", row,
          ["the right person", "the best wrong person"]);
      }
    });
  },

  door(parent, { columns, rows }) {
    addTable(parent, columns, rows);
    const charts = add(parent, "div", "", "charts");
    const label = (row) => `${row.features}, ${row.people} enrolled`;
    const people = () => axis("people enrolled", { ticks: { precision: 0 } });
    addChart(charts, "Members admitted", people(), axis("per cent", { min: 0, max: 100 }),
      byFeatures(rows, "people", "members_admitted"));
    addChart(charts, "Strangers admitted", people(), axis("per cent", { min: 0, suggestedMax: 0.2 }),
      byFeatures(rows, "people", "strangers_admitted"));
    addChooser(parent, "Curves for", rows.map((row) => [label(row), row]), rows.length - 1,
      (charts, chosen) => {
        addChart(charts, "If the threshold were moved (DET)",
          logAxis("strangers admitted, per cent", { max: 100 }),
          axis("members refused, per cent", { min: 0 }),
          rows.filter((row) => row.features === chosen.features).map((row) => (
            { label: label(row), points: row.det, borderWidth: row === chosen ? 4 : 1.5 })));
        addHistogram(charts, `Scores, ${label(chosen)}`,
          "score less the threshold: above 0 opens the door", chosen, ["members", "strangers"]);
      });
  },

  generic(parent, { columns, rows }) {
    addChart(add(parent, "div", "", "charts"), "Error against generic people",
      axis("generic people", { ticks: { precision: 0 } }), axis("error, per cent", { min: 0 }),
      byFeatures(rows, "generic_people", "error"));
    addTable(addFolded(parent, "As a table"), columns, rows);
  },

  increments(parent, { columns, rows }) {
    addTable(parent, columns, rows);
    const charts = add(parent, "div", "", "charts");
    addChart(charts, "Time to take in one more photo", axis("samples"), logAxis("milliseconds"), [
      ...byFeatures(rows, "samples", "increment_ms", { label: "increment" }),
      ...byFeatures(rows, "samples", "batch_ms", { label: "batch", borderDash: [6, 3] })]);
    addChart(charts, "Rank-1 as photos are added", axis("samples"), axis("per cent", { max: 100 }),
      byFeatures(rows, "samples", "rank_1"));
  },

  pictures(parent, { rows }) {
    for (const [group, own] of groupBy(rows, (row) => row.group)) {
      if (group) add(parent, "h4", group);
      const strip = add(parent, "div", "", "pictures");
      for (const row of own) {
        const figure = add(strip, "figure");
        drawPicture(add(figure, "canvas"), row);
        add(figure, "figcaption", row.label);
      }
    }
  },
};

function drawPicture(canvas, { pixels, leaves = [] }) {
  const levels = atob(pixels);
  const side = Math.sqrt(levels.length);
  canvas.width = canvas.height = 256;
  const pen = canvas.getContext("2d");
  pen.scale(256 / side, 256 / side);
  for (let i = 0; i < levels.length; ++i) {
    pen.fillStyle = `hsl(0 0% ${levels.charCodeAt(i) / 2.55}%)`;
    pen.fillRect(i % side, Math.floor(i / side), 1, 1);
  }
  Object.assign(pen, { lineWidth: 0.25, strokeStyle: "#ffc845", fillStyle: "#0072b280" });
  for (const [x, y, size] of leaves.filter((leaf) => leaf[2] > 1)) {
    pen.fillRect(x, y, size, size);
    pen.strokeRect(x, y, size, size);
  }
}

function addFiles(parent, what, files) {
  const rows = Object.entries(files).map(([file, why]) => ({ file, why }));
  if (rows.length === 0) return;
  addTable(addFolded(parent, `${what}: ${rows.length}`),
    [{ key: "file", heading: "file" }, { key: "why", heading: "why" }], rows);
}

const results = JSON.parse(document.getElementById("results").textContent);
results.verdict.forEach((line, i) => add(document.body, "p", line, i === 0 ? "verdict" : ""));
add(document.body, "p", `lintel-eval ${results.version}, seed ${results.seed}`);
const contents = add(document.body, "nav");
results.studies.forEach((study, i) => {
  if (results.studies.length > 1) add(contents, "a", study.name).href = `#study-${i}`;
  add(document.body, "h2", study.name).id = `study-${i}`;
  if (study.photos) {
    add(document.body, "p", `${study.photos} photos of ${study.people} people` +
      (study.generic_people ? ` and ${study.generic_people} generic people.` : "."));
    addFiles(document.body, "Files skipped", study.skipped);
    addFiles(document.body, "Photos refused", study.refused);
  }
  for (const section of study.sections.filter(({ kind }) => kind in DRAW)) {
    const element = add(document.body, "section");
    add(element, "h3", section.title);
    add(element, "p", section.note);
    DRAW[section.kind](element, section);
  }
});
