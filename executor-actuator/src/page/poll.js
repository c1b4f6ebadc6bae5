// Asks the endpoints once a second, and gives each executor's answers to its card.

const PERIOD_MS = 1000;
const TIMEOUT_MS = 5000;

/** The endpoints are below the page, whether or not its address ends in a slash. */
const endpoint = (name) => `${location.origin}${location.pathname.replace(/\/$/, "")}/${name}`;

async function get(name) {
  const response = await fetch(endpoint(name), { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!response.ok) throw new Error(`${name} answered ${response.status}`);
  return response.json();
}

const main = document.querySelector("main");
const cards = new Map();
let latest = null;

/** Time and counts only grow, unless another process is answering. */
function hasRestarted(stats) {
  const shrank = ({ tasks }, index) => !(stats.executors[index]?.tasks.completed >= tasks.completed);
  return latest !== null && (stats.uptime_seconds <= latest.uptime_seconds || latest.executors.some(shrank));
}

function show([stats, dump, advice]) {
  if (hasRestarted(stats)) {
    cards.clear();
    main.replaceChildren();
  }
  latest = stats;
  for (const executor of stats.executors) {
    const { name } = executor;
    if (!cards.has(name)) {
      cards.set(name, new Card(name));
      main.append(cards.get(name).element);
    }
    const entry = (answer) => answer.executors.find((other) => other.name === name);
    cards.get(name).update(stats.uptime_seconds, executor, entry(dump)?.running ?? [], entry(advice)?.advice);
  }
  const troubled = stats.executors.filter(({ health }) => health !== "healthy");
  document.title = `${troubled.map(({ name, health }) => `${name} ${words(health)}`).join(", ") || "Executors"} · offload`;
  showConnection(null);
}

function showConnection(error) {
  document.body.classList.toggle("offline", error !== null);
  const status = document.querySelector("#connection");
  const text = error ? `No answer (${error.message}). Trying again…` : "Live";
  // A screen reader announces each change.
  if (status.textContent !== text) status.textContent = text;
}

function poll() {
  Promise.all(["stats", "dump", "advice"].map(get))
    .then(show, showConnection)
    .finally(() => setTimeout(poll, PERIOD_MS));
}

document.querySelector("nav").append(
  ...["metrics", "health", "stats", "dump", "advice"].map((name) => html("a", { href: endpoint(name) }, name)),
);
poll();
