// Rename a theme or a topic in the page, and save the names.
import { data, pristine, themeOf } from "./data.js";
import { asTextCell, download, downloadCells } from "./downloads.js";
import { button, byId, html, show } from "./elements.js";

// The buttons of the files that lack a new name.
const unsaved = new Set();

// An empty name brings back the one made of words.
export function renameTool(named) {
  const submit = (event) => {
    event.preventDefault();
    named.name = field.value.trim().replace(/\s+/g, " ") || named.defaultName;
    unsaved.add(data.themes.includes(named) ? "save-themes" : "save-topics");
    byId("saving").hidden = false;
    dispatchEvent(new Event("renamed"));
  };
  const field = html("input", { id: "name", value: named.name, maxlength: data.longestName, "aria-label": "New name" });
  const holder = html("span", {}, button("Rename", () => {
    show(holder, html("form", { submit }, field, html("button", { class: "tool" }, "Keep")));
    field.select();
  }));
  return holder;
}

function savePage() {
  unsaved.clear();
  pristine.querySelector("#data").textContent = JSON.stringify(data).replaceAll("<", "\\u003c");
  pristine.querySelectorAll(".plain-name").forEach((cell, place) => (cell.textContent = data.themes[place].name));
  download("report.html", new Blob([`<!doctype html>\n${pristine.outerHTML}`], { type: "text/html" }));
}

// Both files begin with the column of numbers.
function saveTable(name, namedBy) {
  const [header, ...rows] = data.files[name];
  for (const row of rows) {
    const named = namedBy(Number(row[0]));
    if (named) row[header.indexOf("name")] = asTextCell(named.name);
  }
  downloadCells(name, data.files[name]);
}

export function listenForSaving() {
  const savers = {
    "save-page": savePage,
    "save-themes": () => saveTable("themes.csv", themeOf),
    "save-topics": () => saveTable("topics.csv", (number) => data.topics[number]),
  };
  for (const [id, save] of Object.entries(savers)) {
    byId(id).addEventListener("click", () => (save(), unsaved.delete(id)));
  }
  addEventListener("beforeunload", (event) => unsaved.size > 0 && event.preventDefault());
}
