const WORDS_SHOWN = 10;
const DISTINCTIVE_SHOWN = 12;
const gradeClass = (topic) => data.topics[topic].grade.split(" ")[0];

function documentLabel([title, id, value]) {
  const details = [value, id].filter(Boolean).map((detail) => [" · ", text(detail)]);
  return [text(title), html("span", { class: "small" }, details)];
}

function nameField(topic) {
  const field = html("input", {
    id: "name", value: data.names[topic], maxlength: data.longestName, dir: "auto",
    "aria-label": `Name of topic ${topic}`, input: () => rename(topic, field.value),
    change: () => (field.value = data.names[topic]),
  });
  const hint = html("label", { class: "small", for: "name" }, "Rename");
  return html("div", { class: "name" }, html("span", { class: "number" }, topic), field, hint);
}

function showTopic(topic) {
  const { share, stability, grade, distinctive, frequent, weights } = data.topics[topic];
  const chip = (word) => html("button", { click: () => searchFor(word) }, text(word));
  const wordRow = (word, place) =>
    [text(word), meter(weights[place] / weights[0]), figure(percent(weights[place]))];
  const typical = data.documents.typical[topic].map(([place, part]) =>
    [documentLabel(data.documents.held[place]), percent(part)]);
  show(
    "topic",
    nameField(topic),
    html("p", {}, `${percent(share)} of the text`, grade && [
      " · ", html("span", { class: `grade ${gradeClass(topic)}` }, `${grade} (${stability.toFixed(2)})`),
    ]),
    html("h4", {}, "Distinctive words"),
    html("div", { class: "chips" }, distinctive.slice(0, DISTINCTIVE_SHOWN).map(chip)),
    html(
      "div", { class: "halves" },
      html("div", {}, html("h4", {}, "Frequent words"),
        html("div", { class: "words" }, frequent.slice(0, WORDS_SHOWN).map(wordRow))),
      data.trend && html("div", {}, html("h4", {}, "By ", text(data.trend.name)), trendChart(topic)),
    ),
    html("h4", {}, "Typical documents"),
    small("With the share of each that is on this topic. Short documents rank lower."),
    html("div", { id: "typical" }, rowList(typical, "No document holds this topic.")),
    data.links && partnerLists(topic),
  );
  const list = byId("topic-list");
  [...list.children].forEach((row, place) => row.setAttribute("aria-current", place === topic));
  const offset = list.children[topic].offsetTop - list.scrollTop;
  if (offset < 0 || offset > list.clientHeight - 40) list.scrollTop += offset - 100;
}

function visitTopic(topic) {
  showTopic(topic);
  const { top } = byId("topic").getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) byId("topic").scrollIntoView();
}

function shareAndGrade(topic) {
  const { share, grade } = data.topics[topic];
  return figure(grade && html("span", { class: `grade ${gradeClass(topic)}`, title: grade }), percent(share));
}

function subjectCard(topic) {
  const [best] = data.documents.typical[topic];
  return html(
    "button", { class: "card", click: () => visitTopic(topic) },
    html("b", {}, topicLabel(topic)),
    shareAndGrade(topic),
    best && html("i", { class: "small" }, text(data.documents.held[best[0]][0])),
  );
}

function drawTopics() {
  const row = ({ share }, topic) =>
    html("button", { click: () => visitTopic(topic) }, topicLabel(topic), shareAndGrade(topic), meter(share / data.topics[0].share));
  show("topic-list", data.topics.map(row));
  const leading = (hasManyTopics ? data.clearest : everyTopic).slice(0, SUBJECTS_SHOWN);
  const heading = html("h2", {}, hasManyTopics ? "Clearest subjects" : "Largest topics");
  show("in-short-topics", heading, leading.slice(0, 4).map((topic) => clipped(topicLabel(topic))));
  byId("overview").hidden = !hasManyTopics;
  if (hasManyTopics) show("subjects", leading.map(subjectCard));
  showTopic(0);
}
