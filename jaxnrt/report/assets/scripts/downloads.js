// Save figures as SVG or PNG, and tables as CSV.
import { button, html, svg } from "./elements.js";

const [PNG_SCALE, MARGIN, TITLE_HEIGHT] = [3, 16, 30];
const LONGEST_PART = 40;

// `parts` say what the file holds, as in ["theme", 3, its name, "documents"]. The first is our own
// word, and only letters and digits are kept, so that no text makes a path or a hidden file.
function fileName(parts, extension) {
  const shortWords = (part) => {
    const words = `${part}`.normalize("NFKC").toLowerCase().match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu) ?? [];
    const letters = [...words.join("-")];
    return letters.length > LONGEST_PART ? letters.slice(0, LONGEST_PART + 1).join("").replace(/-[^-]*$|.$/u, "") : letters.join("");
  };
  return `${parts.map(shortWords).filter(Boolean).join("-")}.${extension}`;
}

export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

// The rule of as_text_cell in text.py: a spreadsheet must not run a title as a formula.
export const asTextCell = (words) =>
  words.replace(/(?:^|(?<=[;\t\r\n]))(?!-\d+(?:\.\d+)?(?:$|[;\t\r\n]))(?=['"\s]*[=+@-])/g, "'");

// The byte order mark tells Excel that this is UTF-8.
export function downloadCells(name, rows) {
  const line = (cells) => `${cells.map((cell) => `"${cell.replaceAll('"', '""')}"`).join(",")}\r\n`;
  download(name, new Blob(["\ufeff", rows.map(line).join("")], { type: "text/csv" }));
}

// `makeRows` gives objects whose keys are the columns.
export function tableTool(parts, makeRows) {
  const cell = (value) => (typeof value === "string" ? asTextCell(value) : String(value ?? ""));
  return button("CSV", () => {
    const rows = makeRows();
    downloadCells(fileName(parts, "csv"), [Object.keys(rows[0] ?? {}), ...rows.map(Object.values)].map((row) => row.map(cell)));
  });
}

// A figure carries its looks in attributes, so it needs nothing of the page but a title.
function standalone(drawing) {
  const { width, height } = drawing.viewBox.baseVal;
  const [title, copy] = [drawing.getAttribute("aria-label"), drawing.cloneNode(true)];
  for (const link of copy.querySelectorAll("a")) link.replaceWith(...link.childNodes);
  const size = { width: Math.max(width, 7.5 * title.length) + 2 * MARGIN, height: height + TITLE_HEIGHT + 2 * MARGIN };
  const whole = svg(
    "svg", { ...size, viewBox: `0 0 ${size.width} ${size.height}`, "font-family": "Helvetica, Arial, sans-serif" },
    svg("rect", { ...size, fill: "#fff" }),
    svg("text", { x: MARGIN, y: MARGIN + 12, "font-size": 14, "font-weight": 700 }, title),
    svg("svg", { x: MARGIN, y: MARGIN + TITLE_HEIGHT, width, height }, [...copy.childNodes]),
  );
  return { ...size, markup: new XMLSerializer().serializeToString(whole) };
}

async function downloadPng(name, { width, height, markup }) {
  const image = html("img", { src: `data:image/svg+xml,${encodeURIComponent(markup)}` });
  await image.decode();
  const canvas = html("canvas", { width: PNG_SCALE * width, height: PNG_SCALE * height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob((blob) => download(name, blob));
}

export const figureTools = (parts, drawing) => [
  button("SVG", () => download(fileName(parts, "svg"), new Blob([standalone(drawing).markup], { type: "image/svg+xml" }))),
  button("PNG", () => downloadPng(fileName(parts, "png"), standalone(drawing))),
];
