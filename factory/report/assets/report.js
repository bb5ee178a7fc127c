// Every page reads without this. It adds the theme switch, the timeline's keys and zoom, filters and the view of a context.
"use strict";

const root = document.documentElement;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

root.classList.add("has-script");
remember(() => (root.dataset.theme = localStorage.getItem("factory-theme") ?? ""));

addEventListener("DOMContentLoaded", () => {
  document.getElementById("theme").addEventListener("click", switchTheme);
  all("[data-zoom]").forEach((button) => button.addEventListener("click", () => zoom(button)));
  all("[data-filters]").forEach((input) => input.addEventListener("input", () => filter(input)));
  all(".timeline .scroll").forEach(animateTimeline);
  followAddress();
});
addEventListener("hashchange", followAddress);
// After Back, the browser puts a field's text back as the page is shown, and fires no event for that.
addEventListener("pageshow", () =>
  setTimeout(() => all("input[type=search]").forEach((input) => input.value && input.dispatchEvent(new Event("input")))),
);

// Some browsers refuse storage to a page from disk. The theme then lasts for one page.
function remember(use) {
  try {
    use();
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
  }
}

function switchTheme() {
  const theme = root.dataset.theme || (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = theme === "dark" ? "light" : "dark";
  remember(() => localStorage.setItem("factory-theme", root.dataset.theme));
}

function filter(input) {
  const words = input.value.toLowerCase().split(/\s+/);
  for (const row of document.getElementById(input.dataset.filters).children) {
    const text = row.textContent.toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
}

function zoom(button) {
  const card = button.closest(".card");
  const views = all(".timeline .scroll", card);
  const middle = (views[0].scrollLeft + views[0].clientWidth / 2) / views[0].scrollWidth;
  const level = (card.style.getPropertyValue("--zoom") || 1) * button.dataset.zoom;
  card.style.setProperty("--zoom", Math.min(Math.max(level, 1), 64));
  for (const view of views) view.scrollLeft = middle * view.scrollWidth - view.clientWidth / 2;
}

function animateTimeline(view) {
  const tip = Object.assign(document.createElement("div"), { id: "tip", hidden: true });
  const describe = ({ target }) => {
    const mark = target.closest(".lane a");
    if (!mark) return tip.remove();
    // The title is for pages without script. Left in place, the browser would show it a second time.
    const title = mark.querySelector("title");
    if (title) mark.setAttribute("aria-label", title.textContent);
    title?.remove();
    Object.assign(tip, { textContent: mark.getAttribute("aria-label"), hidden: false });
    document.body.append(tip);
    const box = mark.getBoundingClientRect();
    tip.style.left = "0";
    tip.style.left = `${Math.max(4, Math.min(box.left, innerWidth - tip.offsetWidth - 20))}px`;
    tip.style.top = `${box.bottom + 8}px`;
  };
  for (const type of ["pointerover", "focusin"]) view.addEventListener(type, describe);
  for (const type of ["pointerleave", "focusout"]) view.addEventListener(type, () => tip.remove());
  view.addEventListener("keydown", (event) => moveFocus(view, event));
  view.addEventListener("scroll", () => {
    for (const other of all(".timeline .scroll")) other.scrollLeft = view.scrollLeft;
  });
}

function moveFocus(view, event) {
  const move = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
  if (!move || event.altKey || event.metaKey) return;
  event.preventDefault();
  const x = (mark) => parseFloat(mark.querySelector("[x]").getAttribute("x"));
  const marksOf = (lane) => all("a", lane).sort((a, b) => x(a) - x(b));
  const lanes = all(".lane", view).filter((lane) => lane.querySelector("a"));
  const current = event.target.closest(".lane a");
  const lane = lanes[current ? lanes.indexOf(current.parentNode) + move[0] : 0];
  if (!lane) return;
  const marks = marksOf(lane);
  if (!current) return marks[0].focus();
  const distance = (mark) => Math.abs(x(mark) - x(current));
  const nearest = marks.reduce((best, mark) => (distance(mark) < distance(best) ? mark : best));
  (move[1] ? marks[marks.indexOf(current) + move[1]] : nearest)?.focus();
}

function followAddress() {
  const log = document.querySelector("[data-events]")?.dataset;
  const seq = Number(location.hash.match(/^#e(\d+)$/)?.[1]);
  if (log && seq >= 1 && seq <= log.events) {
    location.replace(`events-${Math.ceil(seq / log.eventsAPage)}.html#e${seq}`);
  } else if (document.getElementById("in-view")) {
    showContext(seq ? document.getElementById(`e${seq}`)?.closest(".entry") : null);
  }
}

let wholeSession;

// Leaves on the page the turn and exactly the messages that the mind was given for it, in the order given.
function showContext(entry) {
  const ranges = entry?.dataset.context && JSON.parse(entry.dataset.context);
  const [banner, list] = ["in-view", "entries"].map((id) => document.getElementById(id));
  if (!ranges && banner.hidden) return;
  wholeSession ??= [...list.children];
  const numbers = (ranges || []).flatMap(([first, last]) => Array.from({ length: last - first + 1 }, (_, n) => first + n));
  const shown = new Set(ranges ? [...numbers.map((n) => document.getElementById(`m${n}`)), entry] : wholeSession);
  for (const other of wholeSession) other.hidden = !shown.has(other);
  list.append(...shown);
  banner.hidden = !ranges;
  banner.firstChild.textContent = `This turn, and exactly the ${numbers.length} messages that were in its context.`;
  if (ranges) banner.lastChild.href = `#${entry.id}`;
  if (ranges) for (const call of all("details", entry)) call.open = true;
  document.querySelector(":target")?.scrollIntoView();
}
