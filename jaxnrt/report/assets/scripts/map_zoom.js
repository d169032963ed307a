// Zoom the map by wheel, pinch, keys and buttons, and move it by dragging.
import { button } from "./elements.js";

const [ZOOM_STEP, WHEEL_PER_DOUBLING, PINCH_PER_DOUBLING, LINE_HEIGHT, LEAST_DRAG, EDGE_ROOM] = [2, 240, 70, 30, 5, 30];
const ZOOM_KEYS = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP, 0: 0 };

export function pointOn(map, { clientX, clientY }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(map.getScreenCTM().inverse());
  return [x, y];
}

// The map takes the keys + and -, so these need not be stops for Tab.
export const zoomTools = (map) => [["+", "Zoom in", ZOOM_STEP], ["−", "Zoom out", 1 / ZOOM_STEP]].map(([sign, label, detail]) =>
  Object.assign(button(sign, () => map.dispatchEvent(new CustomEvent("zoom", { detail }))), { tabIndex: -1, title: label, ariaLabel: label }));

// `view` is { zoom, x, y }: a spot is drawn at zoom times its place, plus (x, y).
export function zoomable(map, view, deepest, paint) {
  const { width, height } = map.viewBox.baseVal;
  const pointers = new Map();
  let [frame, travel] = [0, 0];

  // What lay at `from` comes to lie at `to`.
  function move(factor, from, to = from) {
    const zoom = Math.min(Math.max(view.zoom * factor, 1), deepest);
    const offset = (own, axis, size) => Math.min(Math.max(to[axis] - ((from[axis] - own) * zoom) / view.zoom, size * (1 - zoom)), 0);
    Object.assign(view, { x: offset(view.x, 0, width), y: offset(view.y, 1, height), zoom });
    frame ||= requestAnimationFrame(() => ((frame = 0), paint()));
  }

  const middle = () => [width / 2, height / 2];
  map.addEventListener("zoom", ({ detail }) => move(detail, middle()));
  map.addEventListener("wheel", (event) => {
    // With nothing to zoom out of, the page scrolls on.
    if (view.zoom === 1 && event.deltaY >= 0 && !event.ctrlKey) return;
    event.preventDefault();
    const turn = event.deltaY * (event.deltaMode ? LINE_HEIGHT : 1); // a touchpad's pinch comes with Ctrl
    move(2 ** Math.max(-1, Math.min(-turn / (event.ctrlKey ? PINCH_PER_DOUBLING : WHEEL_PER_DOUBLING), 1)), pointOn(map, event));
  }, { passive: false });

  const grip = () => {
    const [a, b = a] = pointers.values();
    return { centre: [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2], spread: Math.hypot(a[0] - b[0], a[1] - b[1]) || 1 };
  };
  map.addEventListener("pointerdown", (event) => {
    if (event.isPrimary) pointers.clear(), (travel = 0);
    if (event.button === 0) pointers.set(event.pointerId, pointOn(map, event));
  });
  map.addEventListener("pointermove", (event) => {
    if (!event.buttons) pointers.delete(event.pointerId);
    if (!pointers.has(event.pointerId) || (pointers.size === 1 && view.zoom === 1)) return;
    const [before, [x, y], point] = [grip(), pointers.get(event.pointerId), pointOn(map, event)];
    pointers.set(event.pointerId, point);
    travel += Math.hypot(point[0] - x, point[1] - y);
    if (travel > LEAST_DRAG) map.setPointerCapture(event.pointerId);
    move(grip().spread / before.spread, before.centre, grip().centre);
  });
  for (const type of ["pointerup", "pointercancel"]) map.addEventListener(type, ({ pointerId }) => pointers.delete(pointerId));
  // One finger scrolls the page, unless the map is zoomed. A touch stays with the dot that it began
  // on, even after painting has taken that out of the map.
  const holdPage = (event) => (event.touches.length > 1 || view.zoom > 1) && event.cancelable && event.preventDefault();
  map.addEventListener("touchstart", ({ target }) => target.addEventListener("touchmove", holdPage, { passive: false }), { passive: false });
  map.addEventListener("dragstart", (event) => event.preventDefault());
  map.addEventListener("click", (event) => travel > LEAST_DRAG && (event.preventDefault(), event.stopImmediatePropagation()), true);

  return {
    // True if the key was one of ours.
    zoomByKey: (key, around = middle()) => key in ZOOM_KEYS && (move(ZOOM_KEYS[key], around), true),
    bringIntoView([x, y]) {
      const isOut = Math.min(x, y, width - x, height - y) < EDGE_ROOM;
      if (isOut && view.zoom > 1) move(1, [x, y], middle());
    },
  };
}
