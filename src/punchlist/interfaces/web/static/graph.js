// Panning and zooming the graph, by pointer, wheel, buttons and keys.

const view = { x: 0, y: 0, scale: 1 };
const ARROWS = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };
const graph = () => document.getElementById("graph");
let dragged = 0; // pixels since the pointer went down

function pan(x, y) {
  view.x += x;
  view.y += y;
  document.getElementById("canvas").setAttribute("transform", `translate(${view.x} ${view.y}) scale(${view.scale})`);
}

function zoom(factor, x = graph().clientWidth / 2, y = graph().clientHeight / 2) {
  const change = Math.min(Math.max(view.scale * factor, 0.05), 3) / view.scale;
  view.scale *= change;
  pan((view.x - x) * (change - 1), (view.y - y) * (change - 1));
}

function fit(smallest) {
  const { clientWidth, clientHeight, dataset } = graph();
  const scale = Math.min((clientWidth - 32) / dataset.width, (clientHeight - 32) / dataset.height, 1.2);
  Object.assign(view, { x: 16, y: 16, scale: Math.max(scale, smallest) });
  pan(0, 0);
}

function place() {
  if (graph() && !document.getElementById("canvas").hasAttribute("transform")) fit(0.7);
}

document.addEventListener("pointerdown", () => {
  dragged = 0;
});

let last;
document.addEventListener("pointermove", (event) => {
  if (event.buttons && last && event.target.closest?.("#graph")) {
    dragged += Math.abs(event.clientX - last.clientX) + Math.abs(event.clientY - last.clientY);
    pan(event.clientX - last.clientX, event.clientY - last.clientY);
  }
  last = event.buttons ? event : undefined;
});

document.addEventListener("pointerup", () => {
  last = undefined;
});

document.addEventListener("click", (event) => {
  const factor = event.target.dataset.zoom;
  if (factor && graph()) Number(factor) ? zoom(Number(factor)) : fit(0.05);
  else if (dragged > 5 && event.target.closest("#graph")) event.preventDefault();
});

document.addEventListener("keydown", (event) => {
  if (!event.target.closest("#graph") || !ARROWS[event.key]) return;
  event.preventDefault();
  pan(...ARROWS[event.key]);
});

graph()?.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    const { left, top } = graph().getBoundingClientRect();
    zoom(Math.exp(-event.deltaY / 500), event.clientX - left, event.clientY - top);
  },
  { passive: false },
);

place();
document.addEventListener("refreshed", place);
