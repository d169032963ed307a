// A list is one stop for Tab, and the arrow keys move within it. data-arrows is its row length.
import { byId } from "./elements.js";

const membersOf = (list) => [...list.querySelectorAll("a")];

export function makeSingleStop(list, current) {
  const members = membersOf(list);
  for (const member of members) member.setAttribute("tabindex", member === (current ?? members[0]) ? 0 : -1);
  if (members.length > 1 && !current) members[0].setAttribute("aria-describedby", "list-keys");
}

// Whoever comes to a list or the map by keyboard is told which keys it takes.
function showKeys(target) {
  const [isByKeys, list] = [target?.matches(":focus-visible"), target?.closest("[data-arrows]")];
  byId("list-keys").hidden = !(isByKeys && list && membersOf(list).length > 1);
  byId("map-keys").hidden = !(isByKeys && target.matches(".map"));
}

export function listenForArrows() {
  document.addEventListener("focusin", ({ target }) => showKeys(target));
  document.addEventListener("focusout", () => showKeys());
  addEventListener("keydown", (event) => {
    const list = event.target.closest?.("[data-arrows]");
    if (!list || event.altKey || event.metaKey || event.ctrlKey) return;
    const [members, across] = [membersOf(list), Number(list.dataset.arrows)];
    const place = members.indexOf(event.target);
    const next = members[{
      ArrowRight: place + 1, ArrowLeft: place - 1, ArrowDown: place + across, ArrowUp: place - across,
      Home: 0, End: members.length - 1,
    }[event.key]];
    if (!next) return;
    event.preventDefault();
    makeSingleStop(list, next);
    next.focus();
  });
}
