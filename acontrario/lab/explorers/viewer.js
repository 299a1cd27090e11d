// The browser's half of the viewer. The mouse moves the last frame at once, and the kernel then
// sends a sharp one. A view is the plane's point at the canvas's top left corner, and a zoom.

const LARGEST_PIXEL = 128; // on screen, at the deepest zoom
const GRID_ZOOM = 16; // from which the edges of the pixels are drawn
const CHUNK = 2 ** 21; // bytes in a message: Jupyter's server drops any over 10 MiB
const CLICK_SLACK = 4; // a pointer that moves further is dragging
const PATIENCE = 5000; // milliseconds after which a reply is taken to be lost

const TEMPLATE = `
  <div class="acontrario-toolbar">
    <button name="upload">Upload an image</button><input type="file" hidden>
    <select aria-label="Download"></select>
    <button name="out" aria-label="Zoom out">−</button>
    <button name="in" aria-label="Zoom in">+</button>
    <button name="fit" title="Show the whole picture">Fit</button>
    <span class="acontrario-zoom"></span>
  </div>
  <div class="acontrario-stage">
    <canvas class="acontrario-picture" role="img" aria-label="The picture and its detections"></canvas>
    <span class="acontrario-pointer"></span>
    <span class="acontrario-busy" role="status"></span>
  </div>`;

// Calls `task` again once it is done, if it was asked for meanwhile, so that requests never queue.
function oneAtATime(task) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    for (running = true; wanted; ) {
      wanted = false;
      await Promise.race([task(), new Promise((resolve) => setTimeout(resolve, PATIENCE))]);
    }
    running = false;
  };
}

// Returns `ask(request, buffers)`, a promise of the kernel's reply.
function connect(model) {
  const waiting = new Map();
  model.on("msg:custom", (reply, buffers) => {
    waiting.get(reply.id)?.({ ...reply, buffers });
    waiting.delete(reply.id);
  });
  return (request, buffers = []) =>
    new Promise((resolve) => {
      const id = Math.random();
      waiting.set(id, resolve);
      model.send({ ...request, id }, undefined, buffers);
    });
}

function watch(model, name, update) {
  model.on(`change:${name}`, () => update(model.get(name)));
  update(model.get(name));
}

function setUpPicture(model, el, ask) {
  const canvas = el.querySelector("canvas");
  const view = { left: 0, top: 0, zoom: 1, width: 0, height: 0 };
  const pictures = {};
  let moved = false; // by the user, since the kernel last chose the view
  let pointer = null;

  const zoomThatFits = ([, , width, height]) => Math.min(view.width / width, view.height / height);
  const pointAt = ([x, y]) => ({ x: view.left + x / view.zoom, y: view.top + y / view.zoom });

  function paint() {
    const context = canvas.getContext("2d");
    const zoom = (view.zoom * canvas.width) / view.width;
    context.clearRect(0, 0, canvas.width, canvas.height);
    context.imageSmoothingQuality = "high";
    for (const { bitmap, box } of [pictures.overview, pictures.frame].filter(Boolean)) {
      const [left, top] = [box[0] - view.left, box[1] - view.top];
      context.drawImage(bitmap, left * zoom, top * zoom, box[2] * zoom, box[3] * zoom);
    }
    if (!model.get("has_image") || view.zoom < GRID_ZOOM) return;
    context.fillStyle = "#0002";
    const firstEdge = (start) => (Math.ceil(start - 0.5) + 0.5 - start) * zoom;
    for (let x = firstEdge(view.left); x < canvas.width; x += zoom)
      context.fillRect(x - 0.5, 0, 1, canvas.height);
    for (let y = firstEdge(view.top); y < canvas.height; y += zoom)
      context.fillRect(0, y - 0.5, canvas.width, 1);
  }

  const requestFrame = oneAtATime(() => ask({ type: "view", ...view }));

  const readPointer = oneAtATime(async () => {
    const { text } = pointer ? await ask({ type: "point", ...pointAt(pointer) }) : {};
    el.querySelector(".acontrario-pointer").textContent = (pointer && text) || "";
  });

  // Puts a point of the plane at a place on the canvas, as far as the picture's edges allow.
  function place({ x, y }, [across, down], zoom) {
    if (!view.width) return;
    const extent = model.get("extent");
    const least = zoomThatFits(extent);
    view.zoom = Math.min(Math.max(zoom, least), Math.max(LARGEST_PIXEL, 16 * least));
    const limit = (wanted, start, size, shown) =>
      shown >= size
        ? start + (size - shown) / 2
        : Math.min(Math.max(wanted, start), start + size - shown);
    view.left = limit(x - across / view.zoom, extent[0], extent[2], view.width / view.zoom);
    view.top = limit(y - down / view.zoom, extent[1], extent[3], view.height / view.zoom);
    el.querySelector(".acontrario-zoom").textContent = `× ${Number(view.zoom.toPrecision(3))}`;
    paint();
    requestFrame();
  }

  const middle = () => [view.width / 2, view.height / 2];
  const show = (box) =>
    place({ x: box[0] + box[2] / 2, y: box[1] + box[3] / 2 }, middle(), zoomThatFits(box));

  function zoomBy(factor, at = middle()) {
    moved = true;
    place(pointAt(at), at, view.zoom * factor);
  }

  for (const name of ["overview", "frame"]) {
    watch(model, name, async (sent) => {
      const bitmap = sent.jpeg && (await createImageBitmap(new Blob([sent.jpeg])));
      if (sent !== model.get(name)) return;
      pictures[name] = bitmap && { bitmap, box: sent.box };
      paint();
      if (name === "frame") canvas.dataset.frame = sent.number;
    });
  }
  watch(model, "target", ({ box }) => {
    moved = false;
    show(box);
  });
  const observer = new ResizeObserver(() => {
    if (!canvas.clientWidth) return; // a notebook hides the cells that are out of sight
    const centre = pointAt(middle());
    [view.width, view.height] = [canvas.clientWidth, canvas.clientHeight];
    [canvas.width, canvas.height] = [view.width, view.height].map((side) => side * devicePixelRatio);
    if (moved) place(centre, middle(), view.zoom);
    else show(model.get("target").box);
  });
  observer.observe(canvas);

  const placeOf = (event) => {
    const { left, top } = canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  };
  let grip = null;
  canvas.onwheel = (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 40 : 1);
    zoomBy(2 ** (-pixels / 200), placeOf(event));
  };
  canvas.onpointerdown = (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    grip = { start: placeOf(event), point: pointAt(placeOf(event)), dragging: false };
  };
  canvas.onpointermove = (event) => {
    pointer = placeOf(event);
    if (!grip) return readPointer();
    grip.dragging ||= Math.hypot(pointer[0] - grip.start[0], pointer[1] - grip.start[1]) > CLICK_SLACK;
    if (!grip.dragging) return;
    moved = true;
    place(grip.point, pointer, view.zoom);
  };
  canvas.onpointerup = () => {
    if (grip && !grip.dragging) ask({ type: "click", ...grip.point });
    grip = null;
  };
  canvas.onpointercancel = canvas.onpointerleave = () => {
    pointer = grip = null;
    readPointer();
  };
  el.querySelector("[name=in]").onclick = () => zoomBy(2);
  el.querySelector("[name=out]").onclick = () => zoomBy(1 / 2);
  el.querySelector("[name=fit]").onclick = () => zoomBy(0);
  return () => observer.disconnect();
}

function setUpUploads(model, el, ask) {
  const button = el.querySelector("[name=upload]");
  const input = el.querySelector("input");
  const label = button.textContent;
  let latest = null;

  async function upload(file) {
    latest = file;
    for (let start = 0; latest === file; start += CHUNK) {
      button.textContent = `Uploading, ${Math.round((100 * start) / (file.size || 1))}%`;
      const chunk = await file.slice(start, start + CHUNK).arrayBuffer();
      if (latest !== file) return;
      const { more } = await ask({ type: "upload", name: file.name, size: file.size, start }, [chunk]);
      if (!more) break;
    }
  }

  button.hidden = !model.get("has_image");
  button.onclick = () => input.click();
  input.onchange = () => {
    const [file] = input.files;
    input.value = ""; // so that the same file can be chosen again
    if (file) upload(file).finally(() => (button.textContent = label));
  };
}

function setUpDownloads(model, el, ask) {
  const menu = el.querySelector("select");
  watch(model, "downloads", (names) => {
    menu.replaceChildren(new Option("Download…", ""), ...names.map((name) => new Option(name)));
    menu.disabled = !names.length;
  });
  menu.onchange = async () => {
    const choice = menu.value;
    menu.value = "";
    const { name, buffers } = await ask({ type: "download", choice });
    if (!name) return;
    const link = document.createElement("a");
    Object.assign(link, { href: URL.createObjectURL(new Blob(buffers)), download: name }).click();
    URL.revokeObjectURL(link.href);
  };
}

function render({ model, el }) {
  el.innerHTML = TEMPLATE;
  const ask = connect(model);
  watch(model, "busy", (text) => (el.querySelector(".acontrario-busy").textContent = text));
  setUpUploads(model, el, ask);
  setUpDownloads(model, el, ask);
  return setUpPicture(model, el, ask);
}

export default { render };
