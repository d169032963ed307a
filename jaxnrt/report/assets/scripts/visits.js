// What a step of the history keeps, so that Back finds a view as it was left.
import { byId } from "./elements.js";

const keepers = new Map();

export const keptState = (name) => history.state?.[name];
export const keepState = (state) => history.replaceState({ ...history.state, ...state }, "");
// Until the next view is drawn.
export const keepOnLeaving = (name, stateOf) => keepers.set(name, stateOf);
export const forgetView = () => keepers.clear();

// A stop is known by its address, and by its place among those of the same address.
const stopsTo = (href) => [...byId("view").querySelectorAll("a, .map")].filter((stop) => stop.getAttribute("href") === href);

export function rememberPlace(target = document.activeElement) {
  const stop = target.closest?.("#view a, #view .map");
  const href = stop?.getAttribute("href");
  const kept = [...keepers].map(([name, stateOf]) => [name, stateOf()]);
  keepState({ top: scrollY, ...Object.fromEntries(kept), ...(stop && { stop: [href, stopsTo(href).indexOf(stop)] }) });
}

export function stopThatWasLeft() {
  const [href, place] = keptState("stop") ?? [];
  return stopsTo(href)[place];
}

export const goTo = (href) => (rememberPlace(), (location.hash = href));
