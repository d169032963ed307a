// Draw the view that the address names, and let Back return to where the reader was.
import { address, currentParts } from "./addresses.js";
import { citationsView } from "./citations_view.js";
import { data, ownerOf } from "./data.js";
import { documentView } from "./document_view.js";
import { byId, heading, html, note, show } from "./elements.js";
import { makeSingleStop } from "./keyboard.js";
import { mapView } from "./map_view.js";
import { overviewView } from "./overview.js";
import { hideReading } from "./readings.js";
import { methodsView } from "./review.js";
import { searchHint, searchView } from "./search_view.js";
import { themeView } from "./theme_view.js";
import { topicsView, topicView } from "./topics_view.js";
import { trendsView } from "./trends_view.js";
import { trustView } from "./trust_view.js";
import { forgetView, keepState, keptState, rememberPlace, stopThatWasLeft } from "./visits.js";

// Each view, and the tab that it belongs to. A view gives undefined for what the page lacks.
const VIEWS = new Map(Object.entries({
  "": [overviewView, ""], theme: [themeView, ""], document: [documentView, ""], map: [mapView, "map"],
  trends: [trendsView, "trends"], citations: [citationsView, "citations"], topics: [topicsView, "topics"],
  topic: [topicView, "topics"], trust: [trustView, "trust"], search: [searchView], methods: [methodsView, ""],
}));
// How many parts of an address are numbers of themes.
const THEMES_IN_ADDRESS = new Map([["theme", 1], ["map", 1], ["citations", 2]]);
const PAUSE_MS = 120;

const missingView = () =>
  [heading("Not in this report"), note("It may have been hidden or left out. ", html("a", { href: address() }, "See all themes"), ".")];

function followMerges() {
  const [name, ...parts] = currentParts();
  const now = parts.map((part, place) => (place < THEMES_IN_ADDRESS.get(name) && /^\d+$/.test(part) ? `${ownerOf(part)}` : part));
  if (now.some((part, place) => part !== parts[place])) history.replaceState(history.state, "", address(name, ...now));
}

// Back returns to the link or the dot by which the reader left.
function returnTo(stop) {
  stop.closest("details")?.setAttribute("open", "");
  const members = stop.closest("[data-arrows]");
  if (members) makeSingleStop(members, stop);
  stop.focus({ preventScroll: true });
}

function draw() {
  followMerges();
  forgetView();
  const [name, ...parts] = currentParts();
  const [view, tab] = VIEWS.get(name) ?? [];
  const main = show(byId("view"), view?.(...parts) ?? missingView());
  main.querySelectorAll("[data-arrows]").forEach((members) => makeSingleStop(members));
  main.dataset.address = location.hash;
  for (const link of byId("tabs").children) link.setAttribute("aria-current", link.hash === `#/${tab}`);
  document.title = name ? `${main.querySelector("h1").lastChild.textContent} · ${data.heading}` : data.heading;
  if (name !== "search" || document.activeElement !== byId("search")) byId("search").value = name === "search" ? parts[0] ?? "" : "";
  hideReading();
}

function afterPause(action) {
  let timer;
  return () => (clearTimeout(timer), (timer = setTimeout(action, PAUSE_MS)));
}

// Typing adds one step to the history, not one for each letter.
function search() {
  const [query, isSearching] = [byId("search").value.trim(), currentParts()[0] === "search"];
  if (!query && !isSearching) return;
  rememberPlace();
  history[isSearching ? "replaceState" : "pushState"](null, "", address("search", query));
  draw();
  scrollTo(0, 0);
}

export function startRouting() {
  let [stays, width] = [false, innerWidth];
  history.scrollRestoration = "manual";
  addEventListener("click", ({ target }) => ((stays = Boolean(target.closest("[data-stay]"))), rememberPlace(target)), true);
  addEventListener("scroll", afterPause(() => keepState({ top: scrollY })));
  // Alt and an arrow key leave a view without a click.
  addEventListener("keydown", ({ altKey, metaKey }) => (altKey || metaKey) && rememberPlace(), true);
  addEventListener("hashchange", () => {
    const top = keptState("top") ?? (stays ? scrollY : 0);
    draw();
    const left = stopThatWasLeft();
    returnTo(left ?? (stays ? byId("view").querySelector("[data-stay][aria-current]") : null) ?? byId("view").querySelector("h1"));
    scrollTo(0, top);
    // Scrolling clears the reading, so the map's comes after it.
    requestAnimationFrame(() => left?.dispatchEvent(new Event("returned")));
    stays = false;
  });
  addEventListener("edited", () => (draw(), byId("view").querySelector("h1").focus()));
  // A phone's keyboard changes only the height, and must not redraw the field being typed in.
  addEventListener("resize", afterPause(() => width !== innerWidth && ((width = innerWidth), draw())));
  byId("search").placeholder = searchHint();
  byId("search").addEventListener("input", afterPause(search));
  draw();
}
