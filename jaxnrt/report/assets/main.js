document.documentElement.classList.add("running");
drawTopics();
if (data.links) drawLinks();
if (data.trend) drawTrends();
drawEvidence();
byId("search").addEventListener("input", search);
byId("save-page").addEventListener("click", savePage);
byId("save-csv").addEventListener("click", saveTable);
addEventListener("beforeunload", (event) => hasUnsavedNames && event.preventDefault());
