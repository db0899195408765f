// Takes the picture from one state to the next.

const JOURNEY_MS = 800;
const EASE_MS = 350;

const pair = (text) => text.split(",").map(Number);
const mayMove = () => !matchMedia("(prefers-reduced-motion: reduce)").matches;
const identity = (node) => `${node.nodeName} ${node.dataset?.edge ?? node.dataset?.note ?? ""}`;

// Changes only what differs. That is quick, and lets the style sheet ease each shape to its new state.
function patch(parent, fresh) {
  const unused = new Map();
  for (const node of [...parent.childNodes].reverse()) {
    if (!unused.has(identity(node))) unused.set(identity(node), []);
    unused.get(identity(node)).push(node);
  }
  const pairs = [...fresh.childNodes].map((next) => [unused.get(identity(next))?.pop() ?? next, next]);
  for (const nodes of unused.values()) for (const node of nodes) node.remove();
  let place = parent.firstChild;
  for (const [node, next] of pairs) {
    if (node === place) place = place.nextSibling;
    else parent.insertBefore(node, place);
    if (node.isEqualNode(next)) continue;
    if (node.attributes) update(node, next);
    else node.data = next.data;
  }
}

function update(element, next) {
  if (element.nodeName === "text") glide(element, next);
  for (const name of element.getAttributeNames()) if (!next.hasAttribute(name)) element.removeAttribute(name);
  for (const { name, value } of next.attributes) if (element.getAttribute(name) !== value) element.setAttribute(name, value);
  patch(element, next);
}

// A style sheet cannot ease the position of text.
function glide(text, next) {
  const [dx, dy] = ["x", "y"].map((axis) => text.getAttribute(axis) - next.getAttribute(axis));
  if ((dx || dy) && mayMove()) text.animate({ translate: [`${dx}px ${dy}px`, "0 0"] }, { duration: EASE_MS, easing: "ease" });
}

const underWay = new WeakMap();

function stopMessages(picture) {
  for (const animation of underWay.get(picture) ?? []) animation.cancel();
}

// Round by round, each message travels along its edge and slides under its receiver, which glows.
// Neither transforms nor opacity are animated: the browser would make a layer for every message.
function sendMessages(picture) {
  stopMessages(picture);
  const animations = [];
  underWay.set(picture, animations);
  if (!mayMove()) return;
  for (const svg of picture.querySelectorAll("svg")) {
    const messages = [...svg.querySelectorAll("[data-route]")];
    const rounds = Number(messages.at(-1)?.dataset.round) + 1;
    const duration = Math.max(180, Math.min(JOURNEY_MS, 3000 / rounds));
    const arrivals = new Set();
    for (const message of messages) {
      const { route, round, to } = message.dataset;
      message.style.offset = `path("M${route}") 0deg`;
      const journey = { offsetDistance: ["0%", "100%"], visibility: ["visible", "visible"] };
      animations.push(message.animate(journey, { duration, delay: round * duration }));
      arrivals.add(`${round},${to}`);
    }
    for (const [round, to] of [...arrivals].map(pair)) {
      const glow = { stroke: ["#56b4e9", "#56b4e900"], strokeWidth: ["0px", "14px"] };
      const timing = { duration: EASE_MS, delay: (round + 0.85) * duration };
      animations.push(svg.querySelector(`[data-node="${to}"] > circle`).animate(glow, timing));
    }
  }
}
