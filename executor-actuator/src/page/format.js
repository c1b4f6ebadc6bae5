// Numbers as short text, and elements whose strings are always text.

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

function amount(value) {
  if (value === null) return "–";
  if (value >= 10_000) return compact.format(value);
  return value.toLocaleString("en", { maximumFractionDigits: value < 10 ? 1 : 0 });
}

function duration(seconds) {
  if (seconds === null) return "–";
  if (seconds === 0) return "0";
  const units = [[7200, 3600, "h"], [120, 60, "min"], [1, 1, "s"], [1e-3, 1e-3, "ms"], [0, 1e-6, "µs"]];
  const [, size, unit] = units.find(([from]) => seconds >= from);
  return `${amount(seconds / size)} ${unit}`;
}

const words = (snakeCase) => snakeCase.replaceAll("_", " ");

const fileAndLine = (location) => location.replace(/^.*[\\/]|:\d+$/g, "");

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const html = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);

const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

