// Closes the contents drawer after a choice, and marks what a search was for.
(() => {
  document.querySelector(".toc-drawer")?.addEventListener("click", ({ target }) => {
    if (target.closest("a")) document.getElementById("__toc").checked = false;
  });

  const terms = new URLSearchParams(location.search).get("find")?.toLowerCase().match(/\S+/g);
  if (!terms) return;
  addEventListener("load", async () => {
    // Formulas and explorers change the height of what lies above the section.
    await Promise.all([window.MathJax?.startup?.promise, window.explorersMounted]);
    document.getElementById(decodeURIComponent(location.hash.slice(1)))?.scrollIntoView({ behavior: "instant" });
    if (!CSS.highlights) return;
    const found = new Highlight();
    const texts = document.createTreeWalker(document.querySelector("article"), NodeFilter.SHOW_TEXT);
    for (let text; (text = texts.nextNode()); ) {
      if (text.parentElement.closest(".gnn-figure")) continue;
      const lower = text.data.toLowerCase();
      for (const term of terms)
        for (let at = lower.indexOf(term); at >= 0; at = lower.indexOf(term, at + 1))
          found.add(new StaticRange({ startContainer: text, startOffset: at, endContainer: text, endOffset: at + term.length }));
    }
    CSS.highlights.set("found", found);
  });
})();
