// Builds the page from its data. Text only ever enters as text nodes.
const report = JSON.parse(document.getElementById("data").textContent);
const FIRST_ROWS = 400;
const main = document.querySelector("main");
const followers = []; // called with the numbers of the classifiers' visible leaderboard rows

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function choice(label, options, onchange) {
  const nodes = options.map(([value, text]) => element("option", { value }, text));
  return element("select", { ariaLabel: label, onchange }, ...nodes);
}

// Charts

async function draw(card, spec) {
  const actions = { export: true, source: false, compiled: false, editor: false };
  const holder = element("div");
  card.drawn?.finalize();
  card.replaceChildren(holder);
  if (spec.data.values.length) {
    card.drawn = await vegaEmbed(holder, spec, { config: report.style, renderer: "svg", actions });
  } else {
    // Vega gives an empty legend an endless size, which would push the rest off the page.
    holder.append(element("h3", {}, spec.title.text), element("p", { className: "note" }, card.whyEmpty));
  }
  card.classList.remove("waiting");
}

const whenNear = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach(({ target }) => {
    whenNear.unobserve(target);
    target.near = true;
    draw(target, target.spec);
  }),
  { rootMargin: "1500px" },
);

function chartCard({ spec, byRow }) {
  const whyEmpty = byRow
    ? "None of the leaderboard's visible rows has such curves. Change its filters to see some."
    : "These runs have nothing to draw here.";
  const card = element("div", { className: "card chart waiting", spec, whyEmpty });
  if (byRow) {
    followers.push((rows) => {
      const curves = new Map(rows.filter((row) => byRow[row]).map((row) => [byRow[row].series, byRow[row]]));
      card.spec = { ...spec, data: { values: [...curves.values()].slice(0, report.mostCurves) } };
      if (card.near) draw(card, card.spec);
    });
  }
  whenNear.observe(card);
  return card;
}

// Tables

const words = new Intl.Collator(undefined, { numeric: true });
const numberIn = (text) => Number(/^-?[\d.]+(e[-+]?\d+)?(?= |$)/.exec(text)?.[0] ?? NaN);

function compare(a, b, sign) {
  const [x, y] = [numberIn(a), numberIn(b)];
  if (isNaN(x) && isNaN(y)) return sign * words.compare(a, b);
  return isNaN(x) - isNaN(y) || sign * (x - y); // cells without a number stay last
}

function cell(text, isNumber, isMain) {
  const [mean, spread] = isNumber ? text.split(" ±") : [text];
  const node = element("td", {}, mean);
  if (spread) node.append(element("span", { className: "spread" }, ` ±${spread}`));
  const marks = {
    number: isNumber,
    long: text.length > 70,
    missing: isNumber && text === "missing",
    alert: /^LEAK|OUTDATED|^failed$/.test(text),
    good: text === "better",
    bar: isMain && !isNaN(numberIn(text)),
  };
  node.className = Object.keys(marks).filter((name) => marks[name]).join(" ");
  if (marks.bar) node.style.setProperty("--share", `${numberIn(text)}%`);
  return node;
}

function tableCard(table) {
  const board = report.boards[table.name];
  const headings = [...table.labels, ...table.numbers];
  const isNumber = (column) => column >= table.labels.length && !(board && headings[column] === "audit");
  const state = { column: null, sign: 1, wanted: new Map(), search: "", limit: FIRST_ROWS };
  const body = element("tbody");
  const count = element("span", { className: "note" });
  const more = element("button", { onclick: () => update({ limit: Infinity }) }, "Show all");

  function line(number) {
    const isMain = (column) => Boolean(board) && column === table.labels.length + 1;
    const cells = table.rows[number].map((text, column) => cell(text, isNumber(column), isMain(column)));
    if (!board?.[number].runs.length) return element("tr", {}, ...cells);
    const open = () => showRuns(board[number], true);
    const onkeydown = (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      open();
    };
    return element("tr", { className: "opens", tabIndex: 0, onclick: open, onkeydown }, ...cells);
  }

  function update(change) {
    Object.assign(state, change);
    const terms = state.search.toLowerCase().split(/\s+/);
    const rows = [...table.rows.keys()].filter((number) => {
      const row = table.rows[number];
      const text = [row.slice(0, table.labels.length), board ? row[headings.indexOf("audit")] : ""].join(" ").toLowerCase();
      return terms.every((term) => text.includes(term))
        && [...state.wanted].every(([column, value]) => row[column] === value);
    });
    if (state.column !== null) {
      rows.sort((a, b) => compare(table.rows[a][state.column], table.rows[b][state.column], state.sign));
    }
    body.replaceChildren(...rows.slice(0, state.limit).map(line));
    count.textContent = `${Math.min(rows.length, state.limit)} of ${table.rows.length} rows`;
    more.hidden = rows.length <= state.limit;
    heads.forEach((head, column) => {
      head.ariaSort = column !== state.column ? null : state.sign > 0 ? "ascending" : "descending";
    });
    if (table.name === "leaderboard") followers.forEach((follow) => follow(rows));
  }

  const heads = headings.map((heading, column) => {
    const firstSign = isNumber(column) ? -1 : 1;
    const onclick = () => update({ column, sign: state.column === column ? -state.sign : firstSign });
    return element("th", { className: isNumber(column) ? "number" : "", onclick }, element("button", {}, heading));
  });

  function filterFor(label, column) {
    const values = [...new Set(table.rows.map((row) => row[column]))].sort((a, b) => compare(a, b, 1));
    const options = [["", `${label}: all`], ...values.map((value, index) => [index, value])];
    return choice(label, options, ({ target }) => {
      target.value ? state.wanted.set(column, values[target.value]) : state.wanted.delete(column);
      update({});
    });
  }

  const card = element("div", { className: board ? "card wide" : "card", id: table.name });
  if (!board) card.append(element("h3", {}, table.title), element("p", { className: "note" }, table.setting));
  if ((board && table.rows.length > 1) || table.rows.length > 16) {
    const oninput = ({ target }) => update({ search: target.value });
    const search = element("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter", oninput });
    const filters = board ? table.labels.map(filterFor) : [];
    card.append(element("div", { className: "controls" }, search, ...filters, count, more));
  }
  const grid = element("table", {}, element("thead", {}, element("tr", {}, ...heads)), body);
  const notes = [...table.notes, ...(board ? ["Click a heading to sort, and a row to see its runs."] : [])];
  card.append(element("div", { className: "scroll" }, grid), ...notes.map((note) => element("p", { className: "note" }, note)));
  update({});
  return card;
}

const card = (part) => (part.spec ? chartCard(part) : tableCard(part));

// Single runs

const rows = Object.values(report.boards).flat().filter((row) => row.runs.length);
const rowChoice = choice("Row", rows.map((row, index) => [index, row.name]), () => showRuns(rows[rowChoice.value]));
const runControls = element("div", { className: "controls" });
const runParts = element("div", { className: "parts", id: "run" });
let shownRun;

function showRuns(row, jump) {
  rowChoice.value = rows.indexOf(row);
  const seeds = row.runs.map((run, index) => [index, `seed ${run.seed}`]);
  const folder = element("span", { className: "note" });
  const seedChoice = choice("Seed", seeds, () => showRun(row.runs[seedChoice.value], folder));
  if (!rowChoice.isConnected) runControls.append(rowChoice);
  while (rowChoice.nextSibling) rowChoice.nextSibling.remove();
  runControls.append(seedChoice, folder);
  showRun(row.runs[0], folder);
  if (!jump) return;
  const section = runParts.closest("section");
  section.scrollIntoView();
  section.querySelector("h2").focus({ preventScroll: true });
}

async function showRun(run, folder) {
  shownRun = run;
  const bytes = Uint8Array.from(atob(run.view), (sign) => sign.charCodeAt(0));
  const parts = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  if (shownRun !== run) return;
  folder.textContent = run.folder;
  for (const old of runParts.children) old.drawn?.finalize();
  runParts.replaceChildren(...parts.map(card));
}

// The page

function addSection(title, ...children) {
  const id = `section-${main.children.length}`;
  main.append(element("section", { id }, element("h2", { tabIndex: -1 }, title), ...children));
  document.querySelector("nav").append(element("a", { href: `#${id}` }, title));
}

document.getElementById("summary").textContent = report.summary;
document.getElementById("command").textContent = report.command;
if (report.simulated) {
  const share = report.simulated === report.runCount ? "All" : `${report.simulated} of the ${report.runCount}`;
  const text = `${share} runs use simulated signals. Their scores say nothing of real bearings.`;
  Object.assign(document.getElementById("simulated"), { textContent: text, hidden: false });
}
for (const { title, parts } of report.sections) {
  addSection(title, element("div", { className: "parts" }, ...parts.map(card)));
}
if (rows.length) {
  addSection("Runs", runControls, runParts);
  showRuns(rows[0]);
}
