// node checks.mjs NODE_TOOLS CHROMIUM CHECK PAGE
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const [tools, executablePath, check, file] = process.argv.slice(2);
const { chromium } = createRequire(`${tools}/`)("playwright-core");
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
const page = await browser.newPage({ viewport: { width: 1280, height: 1400 } });

const seen = (selector) => page.locator(selector).filter({ visible: true });
const shows = (selector, hasText) => seen(selector).filter({ hasText }).first().waitFor();
const focused = (text) => shows(":focus", text);
const press = async (...keys) => {
  for (const key of keys) await page.keyboard.press(key);
};
const tab = async (key, name) => {
  await press(key);
  await shows(".tabs [aria-current]", name);
};
const lists = async (...messages) => {
  await shows(".card", messages.at(-1));
  assert.deepEqual(await seen(".card > .prose").allInnerTexts(), messages);
};
const style = (selector, name) =>
  seen(selector)
    .first()
    .evaluate((it, key) => getComputedStyle(it)[key], name);

const checks = {
  async proof() {
    await shows(".card .mark", "proved");
    await shows(".proof pre", "assert total([])");
    await shows(".proof pre", "$ python3 test_proof.py\n</script><img");
    await shows(".proof .prose", "It is wrong.");
    assert.equal(await page.locator(".card dl").count(), 0);
  },
  async review() {
    await lists("Runs its input.", "Divides by zero.", "Read only once.");
    assert.deepEqual(await seen(".row:has(+ .card) code").allInnerTexts(), [
      "    items = eval(items)",
      "    return sum(items) / len(items)",
    ]);
    await shows(".t-comment", "# Sums them.");
    await shows(".file:has-text('not in the diff') pre", "RATE = load_rate_from(settings)");
    await press("j", "j", "k");
    await focused("Runs its input.");
    await press("Tab", "Tab", "Enter");
    await shows(".card:has-text('Runs its input.') .votes li", "I traced it.");

    await press("/");
    await page.keyboard.type("ZERO cart");
    await lists("Divides by zero.");
    await shows("[role=status]", "1 of 3 findings");
    await press("Enter");
    await focused("Divides by zero.");
    await page.getByText("Clear filters").press("Enter");
    await press("Tab", "Space");
    await lists("Divides by zero.", "Read only once.");
    await page.getByLabel("mark").selectOption("contested");
    await lists("Divides by zero.");
    await page.getByLabel("reviewer").selectOption("first");
    await shows(".empty", "No finding matches");

    await tab("2", "Dropped");
    await lists("Made up.", "Too chatty.");
    await shows(".fate", "Its quote is not in the evidence.");
    await seen(".votes a").last().press("Enter");
    await shows(".detail", /jury\[1\]\/harsh.*100 tokens in.*Judge `claim`.*It does no harm/s);
    await press("g", "ArrowDown");
    await shows(".detail", /Waits forchange.*Look for faults.*Runs its input/s);
    await press("ArrowDown", "ArrowDown", "ArrowLeft");
    await shows("[aria-expanded=false]:focus", "jury");
    await tab("4", "Report");
    await shows(".markdown strong", "3 stand.");

    const light = await style("body", "backgroundColor");
    await page.emulateMedia({ colorScheme: "dark" });
    assert.notEqual(await style("body", "backgroundColor"), light);
    await page.getByLabel("Light or dark").press("Enter");
    assert.equal(await style("body", "backgroundColor"), light);

    await page.setViewportSize({ width: 360, height: 700 });
    for (const [index, name] of ["Findings", "Dropped", "Timeline", "Report"].entries()) {
      await tab(String(index + 1), name);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, name);
    }
  },

  async search() {
    const search = (text) => page.getByLabel("Search findings").fill(text);
    await search("cart.py:5");
    await lists("Divides by zero.");
    await search("./cart.py:3:9");
    await lists("Runs its input.");
    for (const vote of ["wrong", "no harm", "contested"]) {
      await search("tax.py:1");
      await lists("Read only once.");
      await search(vote);
      await lists("Divides by zero.");
    }
    await search("cart.py:4");
    await shows(".empty", "No finding matches");
  },

  async navigation() {
    await page.setViewportSize({ width: 360, height: 500 });
    const voter = seen(".card:has-text('Divides by zero.') .votes a").last();
    await voter.scrollIntoViewIfNeeded();
    const top = await page.evaluate(() => scrollY);
    assert(top > 0);
    await voter.click();
    await shows(".detail", "It does no harm");
    await seen("button.step[title=second]").click();
    await page.waitForURL(/#timeline\/second$/);
    await page.goBack();
    await focused("harsh");
    assert.equal(await page.evaluate(() => scrollY), top);

    await tab("3", "Timeline");
    await page.waitForURL(/#timeline\/second$/);
    await page.reload();
    await shows(".detail", "Look again.");
    await page.goto(`${pathToFileURL(file).href}#timeline/%`);
    await shows(".detail", "Choose a step");
  },

  async print() {
    await page.emulateMedia({ colorScheme: "dark" });
    await shows(".card", "Fault 0.");
    assert((await page.locator(".card").count()) < 30);
    // Notes what the page holds at the moment when the browser lays it out for paper.
    await page.evaluate(() =>
      addEventListener("beforeprint", () => (window.printed = document.querySelectorAll(".votes[open] li").length)),
    );
    await page.pdf();
    assert.equal(await page.evaluate(() => window.printed), 30);
    assert.equal(await page.locator(".votes[open]").count(), 0);

    await page.getByLabel("Search findings").fill("file_07");
    assert.equal(await seen(".print-only").count(), 0);
    await page.emulateMedia({ media: "print" });
    await shows(".print-only", "It shows 1 of 30 findings: those matching “file_07”");
    assert.equal(await style("body", "backgroundColor"), "rgb(255, 255, 255)");
    assert.equal(await style(".choice", "printColorAdjust"), "exact");
  },

  async evaluation() {
    await page.setViewportSize({ width: 360, height: 700 });
    await shows("h1 + .result", /plain.*F1/);
    const overflowing = (all) => all.filter((it) => it.getBoundingClientRect().right > 360).length;
    assert.equal(await page.locator("td, th[scope=row], svg, p").evaluateAll(overflowing), 0);
    assert((await seen("svg text").first().boundingBox()).height >= 12);
  },

  async trouble() {
    await shows(".page > :nth-child(1)", /This run failed.*It broke/);
    await shows(".page > :nth-child(2)", /partial.*Not today/);
    await shows(".verdict", "failed");
    await shows(".remark", "no final list");
    await seen(".notice a").click();
    await shows(".detail", /Look again.*Not today/s);
  },

  async bare() {
    await shows(".markdown td", "b");
    await shows(".markdown ol[start='3']", "third");
    await tab("1", "Findings");
    await press("j", "/");
    await shows(".empty", "No findings are listed.");
    await tab("3", "Timeline");
    await shows(".empty", "No agent or action ran.");
  },

  async odd() {
    await lists("Just words.", "Odd", "7");
  },

  async markup() {
    const markup = "</script><img src=x onerror=alert(1)><!--";
    await seen(".votes summary").click();
    for (const place of [".notice", ".path", ".row", ".card > .prose", ".votes li"]) await shows(place, markup);
    await shows(".row", "‹U+202E›");
    await seen(".by a").click();
    await shows(".detail pre", `${markup}\n\nToday's date is`);
    await tab("2", "Dropped");
    await shows(".card pre", "<b>nowhere at all</b>");
    await tab("4", "Report");
    await shows(".markdown", "<img src=x onerror=alert(1)>");
    assert.equal(await page.locator("img, a:not([href^='#'])").count(), 0);
    assert.equal(await page.locator("script").count(), 2);

    assert.deepEqual(problems, []);
    await assert.rejects(
      page.evaluate(() => (document.body.innerHTML = "<b>")),
      /TrustedHTML/,
    );
    await assert.rejects(page.evaluate(() => fetch("data:,x")));
    page.removeAllListeners("console");
    problems.length = 0;
  },

  async large() {
    await shows(".tabs", "2,000");
    await shows(".card", "Fault number 0.");
    await press("G");
    await focused("Fault number 19990.");
    await press("k");
    await focused("Fault number 19980.");
    await seen(".file-link").filter({ hasText: "part_20" }).click();
    await press("j");
    await focused("Fault number 10000.");
    const cards = await page.locator(".card").count();
    assert(cards < 200, `${cards} cards are drawn`);
    await press("/");
    await page.keyboard.type("12340.");
    await lists("Fault number 12340.");
    await seen(".more").first().click();
    await shows(".row", "value_12001");
  },
};

const problems = [];
page.on("pageerror", (error) => problems.push(error.stack));
page.on("console", (message) => problems.push(message.text()));
page.on("request", (request) => request.isNavigationRequest() || problems.push(request.url()));
try {
  await page.goto(pathToFileURL(file).href);
  await checks[check]();
} finally {
  await browser.close();
  assert.deepEqual(problems, []);
}
