// The live page in headless Chromium, against the `under_load` example. `.ci/monitoring` runs this.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { chromium } from "playwright-core";

const { ACTUATOR_URL: url, HOSTILE_NAME: hostile, CHROMIUM: executablePath } = process.env;

const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
after(() => browser.close());

/** Runs `check` on a new page, and then fails if the page logged an error or asked elsewhere. */
async function visit(address, options, check) {
  const page = await browser.newPage(options);
  page.setDefaultTimeout(60_000);
  const problems = [];
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && problems.push(message.text()));
  page.on("pageerror", (error) => problems.push(error.stack));
  page.on("dialog", (dialog) => problems.push(`a dialog: ${dialog.message()}`));
  page.on("request", (request) => request.url().startsWith(url) || problems.push(`a request: ${request.url()}`));
  await page.goto(address);
  await card(page, "mail").waitFor();
  await check(page);
  await page.close();
  assert.deepEqual(problems, []);
}

const card = (page, name) => page.locator(".card", { has: page.getByRole("heading", { name, exact: true }) });

/** Waits until a line has this many points, and returns their heights. */
async function heights(line, points) {
  for (;;) {
    const paths = await line.evaluateAll((paths) => paths.map((path) => path.getAttribute("d")).join());
    assert.doesNotMatch(paths, /NaN|Infinity/);
    const found = [...paths.matchAll(/[ML][\d.]+,([\d.]+)/g)].map(([, y]) => Number(y));
    if (found.length >= points) return found;
    await line.page().waitForResponse(`${url}/stats`);
  }
}

for (const [address, colorScheme] of [[url, "light"], [`${url}/`, "dark"]]) {
  test(`the charts follow live data at ${new URL(address).pathname}, ${colorScheme}`, { timeout: 120_000 }, () =>
    visit(address, { colorScheme }, async (page) => {
      // This executor is overloaded from the start, so every one of its charts has something to show.
      const overloaded = page.locator(".card", { hasText: hostile });
      for (const series of ["active", "queued", "p99", "completed"]) {
        const drawn = await heights(overloaded.locator(`[data-series=${series}]`), 4);
        const zero = await overloaded.locator("svg").first().evaluate((plot) => plot.querySelector(".grid").getBBox().y);
        assert.ok(drawn.some((y) => y < zero), `${series} never leaves zero`);
        if (series === "queued") assert.ok(new Set(drawn).size > 1, "the backlog stands still");
      }
      assert.match(await card(page, "mail").locator(".functions").innerText(), /orders::send_confirmation/);
      assert.match(await card(page, "mail").locator(".advice").innerText(), /^It waits .* threads? would/);
      assert.equal(await card(page, "cpu").locator(".health").innerText(), "unused");

      const background = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
      assert.equal(Number(background.match(/\d+/)) < 128, colorScheme === "dark", background);
    }));
}

test("a hostile name is shown as text", () =>
  visit(url, {}, async (page) => {
    const its = page.locator(".card", { hasText: hostile });
    await its.locator("summary").click();
    for (const place of ["h2", ".functions code", ".running code"]) {
      assert.equal(await its.locator(place).first().textContent(), hostile, place);
    }
    assert.equal(await page.locator("img, main script").count(), 0);
  }));

test("pointing at a chart shows an earlier moment", { timeout: 120_000 }, () =>
  visit(url, {}, async (page) => {
    const chart = card(page, "mail").locator("figure").first();
    await heights(chart.locator("[data-series=active]"), 2);
    await chart.locator("svg").hover();
    assert.match(await chart.locator("h3").innerText(), /^Threads, .* ago$/);
  }));

test("the page fits a phone", () =>
  visit(url, { viewport: { width: 375, height: 700 } }, async (page) => {
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 375);
  }));

test("the page says when the server does not answer, and then carries on", () =>
  visit(url, {}, async (page) => {
    await page.route(`${url}/stats`, (route) => route.fulfill({ body: "not JSON" }));
    await page.getByText("No answer").waitFor();
    await page.unrouteAll();
    await page.getByText("Live", { exact: true }).waitFor();
  }));
