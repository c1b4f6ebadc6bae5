// One executor: its health, advice, charts, functions and running tasks.

const HISTORY_SECONDS = 300;
/** The table's quantiles cover this many polls. */
const RECENT_POLLS = 10;
const MOST_TASKS_SHOWN = 50;
/** The outcomes of calls that the executor turned away. */
const REFUSALS = ["rejected", "discarded", "queue_timed_out", "shut_down", "no_thread"];

const CHARTS = [
  {
    title: "Threads", format: amount, floor: 2, limit: "maxThreads",
    series: [
      { key: "active", name: "busy", tone: "blue", filled: true },
      { key: "threads", name: "alive", tone: "grey" },
    ],
  },
  {
    title: "Backlog", format: amount, floor: 10, limit: "capacity",
    series: [
      { key: "queued", name: "queued", tone: "blue", filled: true },
      { key: "waiting", name: "waiting for room", tone: "amber" },
    ],
  },
  {
    title: "Queue wait", format: duration, floor: 0.001,
    series: [
      { key: "p99", name: "p99", tone: "blue", filled: true },
      { key: "p50", name: "p50", tone: "grey" },
      { key: "oldest", name: "oldest", tone: "violet" },
    ],
  },
  {
    title: "Throughput, a second", format: amount, floor: 2,
    series: [
      { key: "completed", name: "run", tone: "blue", filled: true },
      { key: "called", name: "called", tone: "grey" },
      { key: "refused", name: "refused", tone: "red" },
    ],
  },
];

/** A quantile of what a histogram has gained since `earlier`, or null if that is nothing. */
function quantile(q, histogram, earlier) {
  const before = new Map(earlier?.buckets);
  let rank = Math.ceil(q * (histogram.count - (earlier?.count ?? 0)));
  if (rank <= 0) return null;
  const [bound] = histogram.buckets.find(([bound, count]) => (rank -= count - (before.get(bound) ?? 0)) <= 0);
  return Math.min(bound, histogram.max_seconds);
}

/** One point of every chart, from two polls in a row. */
function sampleOf({ time, stats }, previous) {
  const rate = (count) => previous ? (count(stats.tasks) - count(previous.stats.tasks)) / (time - previous.time) : null;
  const wait = (q) => previous ? quantile(q, stats.tasks.queue_wait, previous.stats.tasks.queue_wait) : null;
  return {
    time,
    active: stats.active,
    threads: stats.threads,
    maxThreads: stats.max_threads,
    queued: stats.queued,
    waiting: stats.waiting,
    capacity: stats.queue_capacity,
    p99: wait(0.99),
    p50: wait(0.5),
    oldest: stats.backlog_age_seconds,
    completed: rate((tasks) => tasks.completed),
    called: rate((tasks) => tasks.submitted),
    refused: rate((tasks) => REFUSALS.reduce((sum, outcome) => sum + tasks.outcomes[outcome], 0)),
  };
}

function row(name, location, ...cells) {
  const first = html("td", {}, html("code", {}, name), " ", html("small", { title: location }, fileAndLine(location)));
  return html("tr", {}, first, ...cells.map((cell) => html("td", {}, cell)));
}

function functionRow({ name, location, running, backlog, arrival_rate, tasks }, earlier) {
  const { succeeded, ...others } = tasks.outcomes;
  const bad = Object.entries(others).filter(([, count]) => count > 0);
  return row(
    name, location, amount(running), amount(backlog), amount(arrival_rate),
    duration(quantile(0.99, tasks.queue_wait, earlier?.tasks.queue_wait)),
    duration(quantile(0.99, tasks.run_time, earlier?.tasks.run_time)),
    amount(succeeded),
    html("span", { class: "bad" }, bad.map(([outcome, count]) => `${amount(count)} ${words(outcome)}`).join(", ")),
  );
}

function taskRow(task) {
  const awaited = task.waits_for.map((child) => `${child.function} (task ${child.id} on ${child.executor})`);
  return row(task.function, task.location, task.id, task.worker ?? "caller", duration(task.running_seconds), awaited.join(", "));
}

class Card {
  element = document.querySelector("#card").content.firstElementChild.cloneNode(true);
  #charts = CHARTS.map((spec) => new Chart(spec));
  #polls = [];
  #samples = [];

  constructor(name) {
    this.#part("h2").textContent = name;
    this.#part(".charts").append(...this.#charts.map((chart) => chart.element));
  }

  #part(selector) {
    return this.element.querySelector(selector);
  }

  update(time, stats, running, advice) {
    this.#samples.push(sampleOf({ time, stats }, this.#polls.at(-1)));
    this.#samples = this.#samples.filter((sample) => time - sample.time <= HISTORY_SECONDS);
    this.#showHeader(stats, advice);
    for (const chart of this.#charts) chart.draw(this.#samples);
    this.#showFunctions(stats.functions, this.#polls[0]?.stats.functions ?? []);
    this.#showRunning(running);
    this.#polls = [...this.#polls, { time, stats }].slice(-RECENT_POLLS);
  }

  #showHeader({ health, tasks, core_threads: core, max_threads: max, queue_capacity: capacity }, advice) {
    const unused = tasks.submitted === 0;
    const state = unused && health === "healthy" ? "unused" : health;
    this.element.classList.toggle("unused", unused);
    this.element.dataset.health = state;
    this.#part(".health").textContent = words(state);
    const threads = `${core === max ? "" : `${amount(core)} to `}${amount(max)} thread${max === 1 ? "" : "s"}`;
    const queue = capacity === null ? "unbounded queue" : `queue of ${amount(capacity)}`;
    this.#part(".limits").textContent = `${threads} · ${queue}`;
    const note = this.#part(".advice");
    note.hidden = !advice;
    // The sentence starts with the name that is already in the heading.
    note.textContent = advice?.summary.replace(/^`.*`/s, "It");
    note.dataset.bottleneck = advice?.bottleneck;
  }

  /** A function keeps its position in the list for good, so the index finds its earlier totals. */
  #showFunctions(functions, earlier) {
    const rows = functions.map((stats, index) => functionRow(stats, earlier[index]));
    this.#part(".functions tbody").replaceChildren(...rows);
  }

  #showRunning(tasks) {
    const longest = tasks.length > 0 ? `, the longest for ${duration(tasks[0].running_seconds)}` : "";
    const cut = tasks.length > MOST_TASKS_SHOWN ? ` (showing ${MOST_TASKS_SHOWN})` : "";
    this.#part("summary").textContent = `${amount(tasks.length)} running${longest}${cut}`;
    this.#part(".running tbody").replaceChildren(...tasks.slice(0, MOST_TASKS_SHOWN).map(taskRow));
  }
}

