// A line chart over time. Its legend shows the newest values, or those under the pointer.

const MARGIN = { left: 40, top: 8, bottom: 16 };
const SHORTEST_SPAN = 60;

/** A round number, not below `value`, whose half is round too. */
function ceiling(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 4, 6, 8, 10].find((step) => step * power >= value * 0.999);
}

/** The runs of samples that have a value for `key`. A line has a gap between two runs. */
function runs(samples, key) {
  const all = [[]];
  for (const sample of samples) {
    if (sample[key] === null) all.push([]);
    else all.at(-1).push(sample);
  }
  return all.filter((run) => run.length > 0);
}

class Chart {
  #spec;
  #samples = [];
  #pointer = null;
  #title = html("h3", {});
  #legend = html("div", { class: "legend" });
  #plot;

  /** `spec` is one of `CHARTS`. */
  constructor(spec) {
    this.#spec = spec;
    this.#plot = svg("svg", { role: "img", "aria-label": `${spec.title} over time` });
    this.element = html("figure", {}, this.#title, this.#legend, this.#plot);
    const point = (x) => {
      this.#pointer = x;
      this.draw(this.#samples);
    };
    this.#plot.onpointermove = (event) => point(event.clientX - this.#plot.getBoundingClientRect().left);
    this.#plot.onpointerleave = () => point(null);
    new ResizeObserver(() => this.draw(this.#samples)).observe(this.#plot);
  }

  draw(samples) {
    this.#samples = samples;
    const { width, height } = this.#plot.getBoundingClientRect();
    if (samples.length === 0 || width === 0) return;
    const { title, series, format, floor, limit } = this.#spec;
    const newest = samples.at(-1);
    const span = Math.max(SHORTEST_SPAN, newest.time - samples[0].time);
    const peak = Math.max(floor, ...samples.flatMap((sample) => series.map(({ key }) => sample[key])));
    // A limit far above the data would flatten it.
    const bound = newest[limit] > 0 && newest[limit] <= 8 * peak ? newest[limit] : null;
    const top = ceiling(Math.max(peak, bound));
    const base = height - MARGIN.bottom;
    const x = (sample) => width - ((newest.time - sample.time) / span) * (width - MARGIN.left);
    const y = (value) => base - (value / top) * (base - MARGIN.top);
    const rule = (kind, value) => svg("path", { class: kind, d: `M${MARGIN.left},${y(value)}H${width}` });
    const label = (text, x, y, anchor) => svg("text", { x, y, "text-anchor": anchor }, text);

    const parts = [0, top / 2, top].flatMap((value) => [
      rule("grid", value),
      label(format(value), MARGIN.left - 6, y(value) + 3, "end"),
    ]);
    parts.push(label(`${duration(span)} ago`, MARGIN.left, height - 2, "start"), label("now", width, height - 2, "end"));
    if (bound !== null) parts.push(rule("limit", bound));

    for (const { key, tone, filled } of series.toReversed()) {
      const style = `--tone: var(--${tone})`;
      // A line of zeros would only hide the main one.
      if (!filled && !samples.some((sample) => sample[key] > 0)) continue;
      for (const run of runs(samples, key)) {
        const d = `M${run.map((sample) => `${x(sample).toFixed(1)},${y(sample[key]).toFixed(1)}`).join("L")}h0`;
        if (filled) parts.push(svg("path", { class: "area", style, d: `${d}V${base}H${x(run[0])}Z` }));
        parts.push(svg("path", { class: "line", "data-series": key, style, d }));
      }
    }

    let shown = newest;
    if (this.#pointer !== null) {
      const distance = (sample) => Math.abs(x(sample) - this.#pointer);
      shown = samples.reduce((best, sample) => (distance(sample) < distance(best) ? sample : best));
      parts.push(svg("path", { class: "cursor", d: `M${x(shown)},${MARGIN.top}V${base}` }));
    }
    this.#plot.replaceChildren(...parts);
    this.#title.textContent = shown === newest ? title : `${title}, ${duration(newest.time - shown.time)} ago`;
    this.#legend.replaceChildren(
      ...series.map(({ key, name, tone }) =>
        html("span", { style: `--tone: var(--${tone})` }, html("b", {}, format(shown[key])), ` ${name}`)),
    );
  }
}

