// The bar that appears after an edit, to undo it or to save it.
import { data, pristine } from "./data.js";
import { download, downloadCells } from "./downloads.js";
import { EDITS, edits, undoEdit } from "./edits.js";
import { byId, html } from "./elements.js";
import { percent } from "./formats.js";

const TABLES = { "save-themes": "themes.csv", "save-topics": "topics.csv" };

// For each table, the edits that it held when it was last saved.
const savedEdits = new Map();
const editsOf = (file) => edits.filter(({ kind }) => EDITS[kind].file === file);
const markSaved = (file) => savedEdits.set(file, JSON.stringify(editsOf(file)));
const isUnsaved = (file) => JSON.stringify(editsOf(file)) !== (savedEdits.get(file) ?? "[]");

function savePage() {
  Object.values(TABLES).forEach(markSaved);
  pristine.querySelector("#data").textContent = JSON.stringify(data).replaceAll("<", "\\u003c");
  for (const node of pristine.querySelectorAll("title, #plain h1")) node.textContent = data.heading;
  const plainRow = ({ number, name, share, grade, typical }) => html("tr", {}, [number, name, percent(share), grade, typical].map((cell) => html("td", {}, cell)));
  pristine.querySelector("#plain-themes").replaceChildren(...data.themes.map(plainRow));
  download("report.html", new Blob([`<!doctype html>\n${pristine.outerHTML}`], { type: "text/html" }));
}

function showEdits() {
  const [last, has] = [edits.at(-1), (wanted) => edits.some(({ kind }) => kind === wanted)];
  byId("saving").hidden = !last;
  byId("last-edit").textContent = last ? EDITS[last.kind].said(last) : "";
  for (const [id, file] of Object.entries(TABLES)) byId(id).hidden = !editsOf(file).length;
  byId("after-merge").hidden = !has("merge");
  byId("after-hide").hidden = !has("hide");
  // A copy would look as if it lacked the hidden documents, and still hold them.
  byId("save-page").hidden = has("hide");
}

export function listenForSaving() {
  for (const [id, file] of Object.entries(TABLES)) {
    byId(id).addEventListener("click", () => (downloadCells(file, data.files[file]), markSaved(file)));
  }
  byId("save-page").addEventListener("click", savePage);
  byId("undo").addEventListener("click", undoEdit);
  addEventListener("edited", showEdits);
  addEventListener("beforeunload", (event) => edits.length > 0 && Object.values(TABLES).some(isUnsaved) && event.preventDefault());
}
