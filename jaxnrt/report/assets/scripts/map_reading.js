// Read the map's documents by pointer, by touch or by arrow keys.
import { INK } from "./charts.js";
import { svg } from "./elements.js";
import { documentAddress } from "./labels.js";
import { documentLine } from "./lists.js";
import { pointOn } from "./map_zoom.js";
import { hideReading, showReading } from "./readings.js";
import { goTo } from "./visits.js";

const POINTER_REACH = 16;
const HEADINGS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

// `spots` has each drawn document's place before zooming. Returns a function for the row being read.
export function explore(map, spots, start, { zoomed, zoomByKey, bringIntoView }) {
  const ring = svg("circle", { r: 6, fill: "none", stroke: INK, "stroke-width": 2, "pointer-events": "none" });
  const placeOf = (row) => zoomed(spots.get(row));
  let current;

  function nearest([x, y], limit, accepts = () => true) {
    let found;
    spots.forEach((spot, row) => {
      const [across, down] = zoomed(spot);
      const distance = (across - x) ** 2 + (down - y) ** 2;
      if (distance < limit ** 2 && accepts(across - x, down - y)) [found, limit] = [row, Math.sqrt(distance)];
    });
    return found;
  }

  function read(row) {
    current = row;
    if (row === undefined) return ring.remove(), hideReading();
    ring.setAttribute("transform", `translate(${placeOf(row).join(" ")})`);
    const { left, top } = map.appendChild(ring).getBoundingClientRect();
    showReading(left + 6, top + 6, documentLine(row));
  }

  const pointedAt = (event) => nearest(pointOn(map, event), POINTER_REACH);
  const isOnLabel = ({ target }) => target.closest("a");
  const { width, height } = map.viewBox.baseVal;
  let isByKeys = false;
  map.setAttribute("tabindex", 0);
  map.setAttribute("aria-describedby", "map-keys");
  map.classList.add("map");
  map.addEventListener("painted", () => read(isByKeys ? current : undefined));
  map.addEventListener("returned", () => spots.has(start) && read(start));
  for (const type of ["pointerdown", "wheel"]) map.addEventListener(type, () => (isByKeys = false), { passive: true });
  map.addEventListener("pointermove", (event) => event.pointerType === "mouse" && !event.buttons && !isOnLabel(event) && read(pointedAt(event)));
  map.addEventListener("pointerleave", () => ring.remove());
  // A finger cannot hover, so its first tap only reads.
  map.addEventListener("click", (event) => {
    if (isOnLabel(event)) return;
    const row = pointedAt(event);
    if (row !== undefined && row === current) goTo(documentAddress(row));
    else read(row);
  });
  map.addEventListener("keydown", (event) => {
    if (event.altKey || event.metaKey || event.ctrlKey) return;
    isByKeys = true;
    if (event.key === "Enter" && current !== undefined) goTo(documentAddress(current));
    if (zoomByKey(event.key, current === undefined ? undefined : placeOf(current)) || !HEADINGS[event.key]) return;
    event.preventDefault();
    const [right, down] = HEADINGS[event.key];
    const isAhead = (x, y) => x * right + y * down > Math.abs(x * down - y * right);
    const first = () => (spots.has(start) ? start : nearest([width / 2, height / 2], Infinity));
    const next = current === undefined ? first() : nearest(placeOf(current), Infinity, isAhead) ?? current;
    if (next !== undefined) bringIntoView(placeOf(next));
    read(next);
  });
  return () => current;
}
