// Lists the sections that hold every word of the query, best first.
(() => {
  const query = new URLSearchParams(location.search).get("q")?.trim() ?? "";
  const escaped = (character) => character.replace(/[\\^$.*+?()[\]{}|/]/, "\\$&");
  // Hyphens do not count: "tsne" finds "t-SNE", and "over-smoothing" finds "oversmoothing".
  const words = query.replaceAll("-", "").match(/\S+/g) ?? [];
  const patterns = words.map((word) => new RegExp(`(?<![\\p{L}\\d])${[...word].map(escaped).join("-?")}`, "giu"));
  const count = (text, pattern) => text.match(pattern)?.length ?? 0;
  const element = (name, textContent, properties) => Object.assign(document.createElement(name), { textContent }, properties);

  // A heading counts most. Among equals, the lesson that says most about the word comes first.
  const totals = patterns.map((pattern) => {
    const byPage = {};
    for (const { page, text } of SECTIONS) byPage[page] = (byPage[page] ?? 0) + count(text, pattern);
    return byPage;
  });
  function score({ page, title, text }) {
    const scores = patterns.map((pattern, index) => {
      const own = 3 * count(title, pattern) + Math.log1p(count(text, pattern));
      return own && own + Math.log1p(totals[index][page]);
    });
    return scores.includes(0) ? 0 : scores.reduce((sum, each) => sum + each, 0);
  }

  function hit({ page, lesson, anchor, title, text }) {
    const start = text.lastIndexOf(" ", Math.max(0, text.search(patterns[0]) - 70)) + 1;
    const found = patterns.map((pattern) => `${title} ${text}`.match(pattern)[0]).join(" ");
    const item = element("li");
    item.append(
      element("a", title, { href: `${page}?find=${encodeURIComponent(found)}#${anchor}` }),
      element("small", title === lesson ? "" : lesson),
      element("p", `${start ? "… " : ""}${text.slice(start, start + 220)}${text.length > start + 220 ? " …" : ""}`),
    );
    return item;
  }

  const hits = SECTIONS.map((section) => [score(section), section]).filter(([points]) => points > 0);
  hits.sort(([first], [second]) => second - first);
  document.querySelector(".search-hits").append(...hits.map(([, section]) => hit(section)));
  document.querySelector(".search-summary").textContent = query
    ? `${hits.length || "No"} section${hits.length === 1 ? "" : "s"} with “${query}”.`
    : "Type a word in the search box.";
  document.querySelector(".sidebar-search").value = query;
})();
