import { unpackDocuments } from "./documents.js";
import { listenForArrows } from "./keyboard.js";
import { listenForReadings } from "./readings.js";
import { startRouting } from "./router.js";
import { listenForSaving } from "./saving.js";

// Until this succeeds, the reader has the plain table of themes.
unpackDocuments().then(() => {
  document.documentElement.classList.add("running");
  listenForArrows();
  listenForReadings();
  listenForSaving();
  startRouting();
});
