// Save figures as SVG or PNG, and tables as CSV.
import { button, html } from "./elements.js";

// A canvas does not write the resolution, by which a word processor sizes the figure.
const [PNG_DPI, PNG_HEADER] = [600, 33];
const DPI_CHUNK = Uint8Array.of(0, 0, 0, 9, 112, 72, 89, 115, 0, 0, 92, 70, 0, 0, 92, 70, 1, 20, 148, 67, 65); // pHYs, for 600 dpi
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

// XML cannot hold these characters, which a reader may paste into a name.
const markupOf = (sheet) => new XMLSerializer().serializeToString(sheet).replace(/[\0-\b\v\f\x0e-\x1f\ufffe\uffff\p{Cs}]/gu, "\ufffd");

async function downloadPng(name, sheet) {
  const image = html("img", { src: `data:image/svg+xml,${encodeURIComponent(markupOf(sheet))}` });
  await image.decode();
  const pixels = (side) => Math.round((PNG_DPI * parseFloat(sheet.getAttribute(side))) / 25.4);
  const canvas = html("canvas", { width: pixels("width"), height: pixels("height") });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob((png) => download(name, new Blob([png.slice(0, PNG_HEADER), DPI_CHUNK, png.slice(PNG_HEADER)], { type: png.type })));
}

// `chart.forPrint()` gives an SVG that needs nothing of the page.
export const figureTools = (parts, chart) => [
  button("SVG", () => download(fileName(parts, "svg"), new Blob([markupOf(chart.forPrint())], { type: "image/svg+xml" }))),
  button("PNG", () => downloadPng(fileName(parts, "png"), chart.forPrint())),
];
