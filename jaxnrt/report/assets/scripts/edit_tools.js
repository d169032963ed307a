// The buttons and forms that rename, merge and hide.
import { address } from "./addresses.js";
import { data } from "./data.js";
import { makeEdit } from "./edits.js";
import { button, html, show } from "./elements.js";
import { withGrade } from "./labels.js";

// Each of `forms` is [its button's label, a function for its field, its verb, what to do with the value].
function editTools(forms, ...others) {
  const holder = html("span", { class: "edit-tools" });
  const openers = forms.map(([label, makeField, verb, accept]) => {
    const opener = button(label, () => {
      const field = makeField();
      const cancel = () => (show(holder, openers, others), opener.focus());
      const submit = (event) => (event.preventDefault(), accept(field.value) || cancel());
      const keydown = ({ key, isComposing }) => key === "Escape" && !isComposing && cancel();
      show(holder, html("form", { submit, keydown }, field, html("button", { class: "tool" }, verb), button("Cancel", cancel)));
      field.focus();
      field.select?.();
    });
    return opener;
  });
  return show(holder, openers, others);
}

function renaming(named, editFor) {
  const makeField = () => html("input", { id: "name", value: named.name, maxlength: data.longestName, "aria-label": "New name" });
  const accept = (typed) => {
    const name = typed.trim().replace(/\s+/g, " ");
    return name !== named.name && makeEdit(editFor(name));
  };
  return ["Rename", makeField, "Keep", accept];
}

export const topicTools = (topic) => editTools([renaming(topic, (name) => ({ kind: "renameTopic", number: topic.number, name }))]);

export function themeTools(theme) {
  const { number } = theme;
  const others = data.themes.filter((other) => other !== theme);
  // Themes of one name are merged, as in themes.csv.
  const rename = renaming(theme, (name) => {
    const namesake = others.find((other) => other.name.toLowerCase() === (name || theme.defaultName).toLowerCase());
    return namesake ? { kind: "merge", number, into: namesake.number } : { kind: "renameTheme", number, name };
  });
  if (!others.length) return editTools([rename]);
  const option = (other) => html("option", { value: other.number }, withGrade(`${other.number}  ${other.name}`, other));
  const makeField = () => html("select", { id: "into", required: "", "aria-label": "The theme to merge this one into" },
    html("option", { value: "" }, "Merge this theme into…"), others.map(option));
  const merge = ["Merge", makeField, "Merge", (into) => makeEdit({ kind: "merge", number, into: Number(into) })];
  const hide = () => (history.pushState(null, "", address()), makeEdit({ kind: "hide", number }), scrollTo(0, 0));
  return editTools([rename, merge], button("Hide", hide));
}
