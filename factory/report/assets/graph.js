// A graph of any size stays legible because only two things are ever drawn: a map of its kinds, or one node's neighbours.
"use strict";

(() => {
  const WIDTH = 800;
  const ROW = 27;
  const NEIGHBOURS_A_SIDE = 16;
  const MATCHES = 60;

  const byId = (id) => document.getElementById(id);
  const stored = JSON.parse(byId("graph").textContent);
  const nodes = stored.nodes.map(([id, kind, text, owner, page]) => ({ id, kind, text, owner, page, from: [], to: [] }));
  const named = new Map(nodes.map((node) => [node.id, node]));
  for (const [start, end, relation] of stored.edges) {
    nodes[start].to.push({ node: nodes[end], relation });
    nodes[end].from.push({ node: nodes[start], relation });
  }
  // What was concluded comes before the raw record, and then the best connected.
  const isRaw = (node) => ["episode", "summary", "session"].includes(node.kind);
  const degree = (node) => node.from.length + node.to.length;
  const byInterest = (a, b) => isRaw(a) - isRaw(b) || degree(b) - degree(a);
  const ranked = [...nodes].sort(byInterest);
  const addressOf = (node) => `#${encodeURIComponent(node.id)}`;
  const shorten = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}\u2026` : text);
  const drawing = byId("drawing");

  function draw(parent, tag, attributes, text = "") {
    const element = document.createElementNS(drawing.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.textContent = text;
    return parent.appendChild(element);
  }

  function clear(height) {
    drawing.replaceChildren();
    drawing.setAttribute("viewBox", `0 0 ${WIDTH} ${height}`);
    return draw(drawing, "g", {});
  }

  function drawKinds() {
    const kinds = new Map();
    for (const node of ranked) {
      if (!kinds.has(node.kind)) kinds.set(node.kind, { count: 0, edges: new Map() });
      const kind = kinds.get(node.kind);
      kind.count += 1;
      for (const { node: end } of node.to) kind.edges.set(end.kind, (kind.edges.get(end.kind) ?? 0) + 1);
    }
    const edges = clear(520);
    [...kinds.values()].forEach((kind, index) => {
      const angle = (2 * Math.PI * index) / kinds.size - Math.PI / 2;
      Object.assign(kind, { x: 400 + 290 * Math.cos(angle), y: 260 + 185 * Math.sin(angle) });
    });
    for (const [name, { x, y, count, edges: outgoing }] of kinds) {
      for (const [other, number] of outgoing) {
        const end = kinds.get(other);
        const curve = `M${x} ${y}Q${(x + end.x + 800) / 4} ${(y + end.y + 520) / 4} ${end.x} ${end.y}`;
        const path = draw(edges, "path", { d: curve, "stroke-width": 0.7 + Math.log10(number) * 1.6 });
        draw(path, "title", {}, `${number} edges from ${name} to ${other}`);
      }
      const radius = 9 + 28 * Math.sqrt(count / nodes.length);
      const link = draw(drawing, "a", { href: `#kind=${name}`, class: name });
      draw(link, "circle", { cx: x, cy: y, r: radius });
      const labelY = y < 260 ? y - radius - 8 : y + radius + 17;
      draw(link, "text", { x, y: labelY, "text-anchor": "middle" }, `${name} \u00d7${count.toLocaleString("en")}`);
    }
  }

  // What points to the node stands on its left, and what it points to on its right.
  function drawNeighbours(focus, firsts = [0, 0]) {
    const sides = [focus.from, focus.to].map((links) => [...links].sort((a, b) => byInterest(a.node, b.node)));
    const height = Math.max(6, Math.min(Math.max(...sides.map((side) => side.length)), NEIGHBOURS_A_SIDE) + 3) * ROW;
    const edges = clear(height);
    const centre = !sides[0].length ? 150 : !sides[1].length ? WIDTH - 150 : WIDTH / 2;
    const room = centre === WIDTH / 2 ? 33 : 68;
    sides.forEach((side, index) => {
      const [way, anchor] = index ? [1, "start"] : [-1, "end"];
      const shown = side.slice(firsts[index], firsts[index] + NEIGHBOURS_A_SIDE);
      const [x, middle] = [centre + way * 150, height / 2];
      shown.forEach(({ node, relation }, row) => {
        const y = middle + (row - (shown.length - 1) / 2) * ROW;
        const bend = centre + way * 40;
        draw(edges, "path", { d: `M${centre} ${middle}C${bend} ${middle} ${bend} ${y} ${centre + way * 80} ${y}H${x}` });
        draw(drawing, "text", { class: "relation", x: x - way * 10, y: y - 3, "text-anchor": index ? "end" : "start" }, relation);
        const link = draw(drawing, "a", { href: addressOf(node), class: node.kind });
        draw(link, "title", {}, `${node.kind}: ${shorten(node.text, 300)}`);
        draw(link, "circle", { cx: x, cy: y, r: 7 });
        draw(link, "text", { x: x + way * 13, y: y + 4, "text-anchor": anchor }, shorten(`${node.kind}: ${node.text}`, room));
      });
      if (side.length <= NEIGHBOURS_A_SIDE) return;
      const last = firsts[index] + shown.length;
      const more = draw(drawing, "a", { href: addressOf(focus), id: `more-${index}` });
      const label = `${firsts[index] + 1}\u2013${last} of ${side.length}: show ${last < side.length ? "more" : "the first"}`;
      draw(more, "text", { x, y: height - 10, "text-anchor": anchor, "font-weight": 600 }, label);
      more.addEventListener("click", (event) => {
        event.preventDefault();
        drawNeighbours(focus, firsts.with(index, last % side.length));
        byId(more.id).focus();
      });
    });
    draw(draw(drawing, "g", { class: focus.kind }), "circle", { cx: centre, cy: height / 2, r: 15 });
  }

  function list(kind) {
    const words = byId("query").value.toLowerCase().split(/\s+/);
    const fits = (node) => words.every((word) => `${node.kind} ${node.id} ${node.owner} ${node.text}`.toLowerCase().includes(word));
    const found = ranked.filter((node) => (kind ? node.kind === kind : fits(node)));
    const shown = found.length > MATCHES ? `The first ${MATCHES} of ` : "";
    byId("found").textContent = `${shown}${found.length.toLocaleString("en")} ${kind ? `of kind ${kind}` : "found"}`;
    byId("matches").replaceChildren(
      ...found.slice(0, MATCHES).map((node) => {
        const [row, swatch, link] = ["li", "i", "a"].map((tag) => document.createElement(tag));
        row.className = "kind";
        swatch.className = node.kind;
        Object.assign(link, { href: addressOf(node), textContent: shorten(node.text, 90) || node.id });
        row.append(swatch, node.owner ? `${node.owner}'s ${node.kind} ` : `${node.kind} `, link);
        return row;
      }),
    );
  }

  function show() {
    const [[address, kind] = []] = new URLSearchParams(location.hash.slice(1));
    const focus = named.get(address);
    if (address === "kind") list(kind);
    byId("focus-kind").textContent = focus ? `${focus.kind}: ${shorten(focus.text, 70)}` : "Kinds of node, and the edges between them";
    byId("focus-text").textContent = focus?.text.length > 70 ? focus.text : "";
    byId("to-map").hidden = !focus;
    byId("focus-page").hidden = !focus?.page;
    if (focus?.page) byId("focus-page").href = focus.page;
    byId("focus-page").textContent = focus?.kind === "session" ? "Its transcript" : "Its evidence and history";
    const hadFocus = drawing.contains(document.activeElement);
    if (focus) drawNeighbours(focus);
    else drawKinds();
    drawing.parentNode.scrollLeft = (drawing.clientWidth - drawing.parentNode.clientWidth) / 2;
    if (focus) drawing.closest(".card").scrollIntoView({ block: "nearest" });
    if (hadFocus) drawing.querySelector("a")?.focus();
  }

  byId("query").addEventListener("input", () => list());
  addEventListener("hashchange", show);
  list();
  show();
})();
