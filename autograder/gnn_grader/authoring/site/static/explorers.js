// Stands in for the kernel: answers the notebook's own explorer view with the pictures that states.py prepared.
(() => {
  const NODE = "selected node";
  const EDGES = "graph edits";
  const isEdge = (name) => name.startsWith("edge ");
  const keyOf = (changes) => JSON.stringify([...changes].sort());
  const listed = (names) => new Intl.ListFormat("en-GB").format(new Set(names));

  // The reverse of packing.py. Returns a function from a state to its picture, if it has one.
  async function unpack(packed) {
    const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    const tags = [];
    const pictures = new Map();
    for (const line of (await new Response(stream).text()).trimEnd().split("\n")) {
      const [state, written] = JSON.parse(line);
      let place = 0;
      const places = written.map((item) => (place = typeof item === "string" ? tags.push(item) - 1 : place + item));
      pictures.set(keyOf(Object.entries(state)), places);
    }
    return (changes) => pictures.get(keyOf(changes))?.map((place) => tags[place]).join("");
  }

  // What differs from the start after an action, oldest change first.
  function applied(before, { method, arguments: args }, prepared) {
    const changes = new Map(before);
    if (method === "reset") return new Map([...changes].filter(([name]) => !isEdge(name)));
    if (method === "toggle") {
      const edge = `edge ${prepared.directed ? args : [...args].sort((a, b) => a - b)}`;
      if (args[0] !== args[1] && !changes.delete(edge)) changes.set(edge, true);
      return changes;
    }
    const [name, given] = method === "select" ? [NODE, ...args] : args;
    const setting = prepared.buttons.includes(name) ? given % prepared.draws : given;
    for (const other of [name, ...(prepared.resets[name] ?? [])]) changes.delete(other);
    if (setting !== prepared.start[name]) changes.set(name, setting);
    return changes;
  }

  async function mount(host) {
    const prepared = JSON.parse(host.dataset.prepared);
    const pictureOf = await unpack(prepared.pictures);
    const labels = { [NODE]: "the selection", [EDGES]: "edits to the graph" };
    const labelOf = (name) => labels[name] ?? (isEdge(name) ? `the ${name.replace(",", "–")}` : `“${prepared.labels[name]}”`);
    const note = Object.assign(document.createElement("div"), { className: "prepared-note", role: "status" });
    const standing = prepared.unprepared.length ? `You need the notebook for ${listed(prepared.unprepared.map(labelOf))}.` : "";
    const traits = { ...prepared, picture: pictureOf([]), revision: 1 };
    if (prepared.unprepared.some((name) => name in labels))
      traits.usage = `${prepared.selectable ? "Click a node to select it. " : ""}Hover for values.`;
    const listeners = new Set();
    let changes = new Map();

    // A combination that was not prepared loses its oldest changes, and the controls show that.
    function act(action) {
      changes = applied(changes, action, prepared);
      const undone = [];
      while ((traits.picture = pictureOf(changes)) === undefined) {
        const [oldest] = changes.keys();
        changes.delete(oldest);
        undone.push(oldest);
      }
      note.textContent = undone.length ? `That combination needs the notebook, so ${listed(undone.map(labelOf))} went back to the start.` : standing;
      note.classList.toggle("undone", undone.length > 0);
      traits.settings = Object.fromEntries(Object.keys(prepared.labels).map((name) => [name, changes.get(name) ?? prepared.start[name]]));
      traits.revision += 1;
      for (const listener of listeners) listener();
    }

    const model = {
      get: (name) => traits[name],
      send: (action) => setTimeout(act, 0, action),
      on: (event, listener) => event === "change:revision" && listeners.add(listener),
      off: (_event, listener) => listeners.delete(listener),
    };
    host.replaceChildren();
    explorerView.render({ model, el: host });
    note.textContent = standing;
    host.append(note);
    for (const name of prepared.unprepared)
      for (const part of host.querySelectorAll(`[data-control="${name}"] :is(input, select, button)`)) part.disabled = true;
    if (!prepared.editable) host.querySelector(".gnn-toolbar [data-reset]")?.parentElement.remove();
    if (!prepared.editable || !prepared.selectable) host.querySelector(".gnn-toolbar [data-mode]")?.remove();
  }

  window.explorersMounted = Promise.all([...document.querySelectorAll(".prepared-explorer")].map(mount));
})();
