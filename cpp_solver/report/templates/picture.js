// Draws a Drawing of drawing.py as SVG, with zoom, and with names under the pointer.

const MARGIN = 42; // pixels around the dots
const REACH = 24; // pixels from the pointer to a dot that it means
const MAX_ZOOM = 1e6;
const MAX_LABELLED = 260; // dots in view; of more, only those in focus get a label
const MAX_LABELLED_IN_A_CROWD = 40;
const AROUND = [[0, -1], [0, 1], [1, 0], [-1, 0], [1, -1], [-1, -1], [1, 1], [-1, 1]];
const ALONG = [0.41, 0.59, 0.3, 0.7, 0.2, 0.8]; // off the middle, where chords cross
const ruler = document.createElement("canvas").getContext("2d");

function shape(tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const through = (points) => "M" + points.map(([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`);

// The middle and the sides of the box around some places.
function extent(places) {
  const corner = (pick) => places.reduce(([x, y], [X, Y]) => [pick(x, X), pick(y, Y)]);
  const [[left, bottom], [right, top]] = [corner(Math.min), corner(Math.max)];
  return [[(left + right) / 2, (bottom + top) / 2], [right - left, top - bottom]];
}

// Round numbers between two ends, about `count` of them.
function ticks(low, high, count) {
  const rough = (high - low) / count, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step), length = Math.floor(high / step) - first + 1;
  return Array.from({ length }, (_, index) => Number(((first + index) * step).toPrecision(12)));
}

class Picture {
  focus = new Set(); // while it holds any dots, the others fade
  describe = (dot) => this.drawing.names[dot];
  onPick = () => {}; // gets the dot that was clicked, or undefined

  constructor(figure) {
    this.drawing = JSON.parse(figure.querySelector("script").textContent);
    this.svg = figure.querySelector(".canvas");
    this.tip = figure.querySelector(".tip");
    [this.home, this.sides] = extent(this.drawing.places);
    [this.middle, this.zoom] = [this.home, 1];
    const [closer, farther, whole] = figure.querySelectorAll("button");
    closer.onclick = () => this.zoomBy(2);
    farther.onclick = () => this.zoomBy(0.5);
    whole.onclick = () => this.look(this.home, 1);
    this.followPointer();
    new ResizeObserver(() => this.draw()).observe(this.svg);
    const onPaper = figure.closest(".step") ? [440, 400] : [900, 700];
    addEventListener("beforeprint", () => this.draw(onPaper));
    addEventListener("afterprint", () => this.draw());
  }

  // Pixels to a unit across and up, at which a box with these sides fills the frame.
  scaleFor(sides) {
    const { aspect } = this.drawing;
    const [across, up] = sides.map((side, axis) => (this.size[axis] - 2 * MARGIN) / (side || 1));
    if (aspect === null) return [across, -up];
    const both = Math.min(sides[0] ? across : up / aspect, sides[1] ? up / aspect : across);
    return [both, -both * aspect];
  }

  toPixels(place) {
    return place.map((at, i) => this.size[i] / 2 + (at - this.middle[i]) * this.scale[i]);
  }

  toPlace(pixels) {
    return pixels.map((at, i) => this.middle[i] + (at - this.size[i] / 2) / this.scale[i]);
  }

  look(middle, zoom) {
    this.zoom = clamp(zoom, 1, MAX_ZOOM);
    this.middle = this.zoom > 1 ? middle : this.home;
    this.svg.classList.toggle("zoomed", this.zoom > 1);
    this.draw();
  }

  // The place under `pixels` stays there.
  zoomBy(factor, pixels = this.size.map((side) => side / 2)) {
    factor = Math.min(factor, MAX_ZOOM / this.zoom);
    const middle = this.toPlace(pixels).map((at, axis) => at + (this.middle[axis] - at) / factor);
    this.look(middle, this.zoom * factor);
  }

  // Close enough to read the dots' labels, with some of their surroundings.
  zoomTo(dots) {
    const { places } = this.drawing, [middle, sides] = extent(dots.map((dot) => places[dot]));
    const least = Math.sqrt(40 / places.length);
    const shares = sides.map((side, axis) => (1.3 * side) / (this.sides[axis] || 1));
    this.look(middle, 1 / Math.max(least, ...shares));
  }

  followPointer() {
    const { svg } = this, at = (event) => [event.offsetX, event.offsetY];
    let dragged = 0, last;
    svg.onwheel = (event) => {
      if (!event.cancelable || (event.deltaY >= 0 && this.zoom === 1)) return; // the page scrolls
      event.preventDefault();
      this.zoomBy(Math.exp(-clamp(event.deltaY, -100, 100) / 250), at(event));
    };
    svg.onpointerdown = (event) => {
      svg.setPointerCapture(event.pointerId);
      [dragged, last] = [0, at(event)];
    };
    svg.onpointermove = (event) => {
      if (!svg.hasPointerCapture(event.pointerId)) return this.pointAt(this.dotAt(at(event)));
      const moved = at(event).map((now, axis) => now - last[axis]);
      [dragged, last] = [dragged + Math.hypot(...moved), at(event)];
      this.look(this.middle.map((was, axis) => was - moved[axis] / this.scale[axis]), this.zoom);
    };
    svg.onclick = (event) => {
      if (dragged > 4) return;
      const dot = this.dotAt(at(event));
      this.onPick(dot);
      this.pointAt(dot);
    };
    svg.onpointerleave = () => this.pointAt(undefined);
  }

  dotAt([x, y]) {
    const away = (dot) => Math.hypot(this.points[dot][0] - x, this.points[dot][1] - y);
    return this.inView.filter((dot) => away(dot) < REACH).sort((a, b) => away(a) - away(b))[0];
  }

  pointAt(dot) {
    this.tip.hidden = !this.inView?.includes(dot);
    if (this.tip.hidden) return;
    const [x, y] = this.points[dot];
    this.tip.firstElementChild.textContent = this.describe(dot);
    this.tip.style.translate = `${x}px ${y}px`;
    this.tip.classList.toggle("left", x > this.size[0] / 2);
    this.tip.classList.toggle("above", y > this.size[1] / 2);
  }

  draw(size = [this.svg.clientWidth, this.svg.clientHeight]) {
    if (!size[0]) return; // it is hidden
    this.size = size;
    this.scale = this.scaleFor(this.sides).map((scale) => scale * this.zoom);
    this.points = this.drawing.places.map((place) => this.toPixels(place));
    const inFrame = (dot) => this.points[dot].every((at, axis) => at >= 0 && at <= size[axis]);
    this.inView = [...this.points.keys()].filter(inFrame);
    this.radius = clamp(0.1 * Math.sqrt((size[0] * size[1]) / this.inView.length), 2, 8);
    this.svg.setAttribute("viewBox", `0 0 ${size.join(" ")}`);
    const layers = [this.grid(), this.outlines(), this.lines(), this.dots(), this.labels()];
    this.svg.replaceChildren(...layers.flat());
    this.pointAt(undefined);
  }

  grid() {
    if (!this.drawing.axes) return [];
    const [width, height] = this.size, [across, up] = this.drawing.axes;
    const [left, bottom] = this.toPlace([40, height - 30]);
    const [right, top] = this.toPlace([width - 30, 30]);
    const xs = ticks(left, right, width / 130).map((x) => [x, this.toPixels([x, top])[0]]);
    const ys = ticks(bottom, top, height / 130).map((y) => [y, this.toPixels([left, y])[1]]);
    const d = [...xs.map(([, x]) => `M${x} 0V${height}`), ...ys.map(([, y]) => `M0 ${y}H${width}`)];
    return [
      shape("path", { class: "grid", d: d.join("") }),
      ...xs.map(([value, x]) => shape("text", { class: "tick", x: x + 4, y: height - 6 }, value)),
      ...ys.map(([value, y]) => shape("text", { class: "tick", x: 6, y: y - 4 }, value)),
      shape("text", { class: "axis", x: 6, y: 16 }, `↑ ${up}`),
      shape("text", { class: "axis across", x: width - 6, y: height - 22 }, `${across} →`),
    ];
  }

  fades(dot) {
    return this.focus.size > 0 && !this.focus.has(dot);
  }

  outlines() {
    return this.drawing.outlines.map((corners) => shape("path", {
      d: through(corners.map((dot) => this.points[dot])) + "Z",
      class: "outline",
      color: this.drawing.colors[corners[0]],
      opacity: this.fades(corners[0]) ? 0.07 : 0.2,
      "stroke-width": 4 * this.radius,
    }));
  }

  lines() {
    return this.drawing.lines.map(({ pairs, color, width, opacity, dashed }) => shape("path", {
      d: pairs.map((pair) => through(pair.map((dot) => this.points[dot]))).join(""),
      stroke: color,
      opacity,
      "stroke-width": width,
      "stroke-dasharray": dashed ? "1 6" : "none",
    }));
  }

  // A dot is a line of no length with round ends, so one path holds all the dots of a colour.
  dots() {
    const { colors, marked } = this.drawing, r = this.radius + 4;
    const opacity = (dot) => (this.fades(dot) ? 0.25 : 1);
    const backToFront = this.inView.toSorted((a, b) => opacity(a) - opacity(b));
    const alike = Map.groupBy(backToFront, (dot) => colors[dot] + opacity(dot));
    const round = [...alike.values()].map((dots) => shape("path", {
      d: dots.map((dot) => through([this.points[dot]]) + "h0").join(""),
      class: "dots",
      stroke: colors[dots[0]],
      opacity: opacity(dots[0]),
      "stroke-width": 2 * this.radius + 3 * this.focus.has(dots[0]),
    }));
    const diamonds = marked.map((dot) => shape("path", {
      d: through([this.points[dot]]) + `m0 ${-r}l${r} ${r} ${-r} ${r} ${-r} ${-r}z`,
      class: "mark",
      fill: colors[dot],
      opacity: opacity(dot),
    }));
    return [...round, ...diamonds];
  }

  // Each where it covers no dot and no other label. Zooming in makes room for the rest.
  labels() {
    const { labels, marked, lines } = this.drawing, { points, radius, inView } = this;
    const few = inView.length <= MAX_LABELLED, written = [];
    const fontSize = inView.length <= 20 && this.size[0] > 500 ? 17 : 13;
    const taken = few ? inView.map((dot) => [...points[dot], radius, radius]) : [];
    ruler.font = `${fontSize}px ${getComputedStyle(this.svg).fontFamily}`;

    const write = (text, spotsFor, attributes) => {
      const w = ruler.measureText(text).width / 2 + 2, h = 0.7 * fontSize;
      const isFree = ([x, y]) =>
        x > w && x < this.size[0] - w && y > h && y < this.size[1] - h &&
        taken.every(([X, Y, W, H]) => Math.abs(x - X) >= w + W || Math.abs(y - Y) >= h + H);
      const [x, y] = spotsFor(w, h).find(isFree) ?? [];
      if (x === undefined) return;
      taken.push([x, y, w, h]);
      written.push(shape("text", { x, y, "font-size": fontSize, ...attributes }, text));
    };

    const isMarked = new Set(marked), rank = (dot) => 2 * this.focus.has(dot) + isMarked.has(dot);
    const standsOut = (dot) => rank(dot) > 0 && !this.fades(dot);
    const wanted = few ? inView : inView.filter(standsOut).slice(0, MAX_LABELLED_IN_A_CROWD);
    for (const dot of wanted.toSorted((a, b) => rank(b) - rank(a))) {
      const [x, y] = points[dot], gap = radius + 2 + 3 * isMarked.has(dot);
      const out = y > this.size[1] / 2 ? -1 : 1; // away from the middle first
      const spots = (w, h) => AROUND.map(([i, j]) => [x + i * (w + gap), y + out * j * (h + gap)]);
      write(labels[dot], spots, { class: "name", opacity: this.fades(dot) ? 0.45 : 1 });
    }
    for (const { pairs, texts, color } of few ? lines : []) {
      texts.forEach((text, index) => {
        const [[x, y], [X, Y]] = pairs[index].map((dot) => points[dot]);
        const spots = () => ALONG.map((share) => [x + share * (X - x), y + share * (Y - y)]);
        write(text, spots, { class: "value", fill: color });
      });
    }
    return written;
  }
}

const pictures = new Map([...document.querySelectorAll("figure")].map((f) => [f, new Picture(f)]));
