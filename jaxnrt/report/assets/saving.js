let hasUnsavedNames = false;

// An empty name brings back the one made of words.
function rename(topic, name) {
  data.names[topic] = name.trim() || data.topics[topic].defaultName;
  for (const label of document.querySelectorAll(`[data-name-of="${topic}"]`)) {
    label.textContent = data.names[topic];
  }
  hasUnsavedNames = true;
  byId("saving").hidden = false;
}

function download(name, type, content) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
  hasUnsavedNames = false;
}

function savePage() {
  pristine.querySelector("#data").textContent = JSON.stringify(data).replaceAll("<", "\\u003c");
  pristine.querySelectorAll(".plain-name").forEach((cell, topic) => (cell.textContent = data.names[topic]));
  download("report.html", "text/html", `<!doctype html>\n${pristine.outerHTML}`);
}

// The rule of as_text_cell in text.py.
const asTextCell = (name) => (/^'*\s*[=+@-]/.test(name) && !/^-\d+(\.\d+)?$/.test(name) ? `'${name}` : name);

function saveTable() {
  const [header, ...rows] = data.csv;
  rows.forEach((row, topic) => (row[header.indexOf("name")] = asTextCell(data.names[topic])));
  const line = (cells) => `${cells.map((cell) => `"${cell.replaceAll('"', '""')}"`).join(",")}\r\n`;
  download("topics.csv", "text/csv", data.csv.map(line).join(""));
}
