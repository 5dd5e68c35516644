// Magnifies one pixel in all three pictures of an output, and shows its values.
async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

function readChannel(texel, { shift, bits, is_float, is_signed }) {
  const all = texel.reduceRight((number, byte) => number << 8n | BigInt(byte), 0n) >> BigInt(shift);
  if (!is_float) return String(is_signed ? BigInt.asIntN(bits, all) : BigInt.asUintN(bits, all));

  const exponentBits = { 64: 11, 32: 8 }[bits] ?? 5;
  const fractionBits = bits - exponentBits - is_signed;
  const field = (start, width) => Number(BigInt.asUintN(width, all >> BigInt(start)));
  const [fraction, exponent] = [field(0, fractionBits) / 2 ** fractionBits, field(fractionBits, exponentBits)];
  const sign = is_signed && field(bits - 1, 1) ? "-" : "";
  if (exponent === 2 ** exponentBits - 1) return fraction ? "NaN" : `${sign}inf`;
  const size = (fraction + (exponent > 0)) * 2 ** (Math.max(exponent, 1) + 1 - 2 ** (exponentBits - 1));
  const rounded = Array.from({ length: 9 }, (_, digits) => Number(size.toPrecision(digits + 1)));
  return sign + (bits > 32 ? size : rounded.find((short) => Math.fround(short) === size));
}

function drawAround(image, x, y, scale) {
  const canvas = image.nextElementSibling;
  const context = canvas.getContext("2d");
  const [left, top] = [canvas.width, canvas.height].map((side) => (side - scale) / 2);
  context.clearRect(0, 0, canvas.width, canvas.height);
  context.imageSmoothingEnabled = false;
  context.drawImage(image, left - x * scale, top - y * scale, image.naturalWidth * scale, image.naturalHeight * scale);
  for (const [colour, margin] of [["#000", 1], ["#fff", 3]]) {
    [context.strokeStyle, context.lineWidth] = [colour, 2];
    context.strokeRect(left - margin, top - margin, scale + 2 * margin, scale + 2 * margin);
  }
}

async function addMagnifier(pictures) {
  const output = pictures.parentElement;
  const [images, readouts] = ["img", "output"].map((tag) => [...pictures.querySelectorAll(tag)]);
  const { naturalWidth: width, naturalHeight: height } = images[0];
  const zoom = output.querySelector("input");
  const texels = JSON.parse(pictures.dataset.texels ?? "null");
  const sides = await Promise.all(texels?.sides.map(unpack) ?? []);
  const channels = texels?.channels.toSorted((a, b) => "RGBADS".indexOf(a.name[0]) - "RGBADS".indexOf(b.name[0]));
  const pixelOf = (text) => text.split(",").map(Number);
  let [x, y, isHeld] = [0, 0, false];

  const show = (toX, toY) => {
    [x, y] = [[toX, width], [toY, height]].map(([at, side]) => Math.min(Math.max(Math.floor(at), 0), side - 1));
    images.forEach((image) => drawAround(image, x, y, 2 ** zoom.value));
    const values = sides.map((bytes) => {
      const start = (y * width + x) * texels.size;
      return channels.map((channel) => readChannel(bytes.subarray(start, start + texels.size), channel));
    });
    values.forEach((own, side) => readouts[side].replaceChildren(...own.map((value, index) => Object.assign(
      document.createElement("span"),
      { textContent: `${channels[index].name[0]} ${value} `, className: side && value !== values[0][index] ? "bad" : "" },
    ))));
    readouts[2].textContent = `pixel (${x}, ${y})${isHeld ? ", held" : ""}`;
  };

  for (const image of images) {
    const follow = (event) => {
      const box = image.getBoundingClientRect();
      show((event.clientX - box.left) * width / box.width, (event.clientY - box.top) * height / box.height);
    };
    image.addEventListener("pointermove", (event) => isHeld || follow(event));
    image.addEventListener("click", (event) => {
      isHeld = !isHeld;
      follow(event);
    });
  }
  pictures.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    if (!step) return;
    event.preventDefault();
    show(x + step[0], y + step[1]);
  });
  zoom.addEventListener("input", () => show(x, y));
  for (const row of output.querySelectorAll("[data-pixel]")) {
    row.addEventListener("click", () => show(...pixelOf(row.dataset.pixel)));
  }
  show(...pixelOf(pictures.dataset.first));
}

addEventListener("load", () => document.querySelectorAll(".pictures").forEach(addMagnifier));
