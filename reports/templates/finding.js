// Magnifies one place in all three pictures of an output: the first that differs, then the one pointed at.
const COLUMNS = 33, ROWS = 11, ZOOM = 12;

addEventListener("load", () => document.querySelectorAll(".pictures").forEach((pictures) => {
  const images = [...pictures.querySelectorAll("img")];
  const magnify = (x, y) => {
    const [left, top] = [COLUMNS >> 1, ROWS >> 1];
    for (const image of images) {
      const canvas = image.nextElementSibling;
      [canvas.width, canvas.height] = [COLUMNS * ZOOM, ROWS * ZOOM];
      const context = canvas.getContext("2d");
      context.imageSmoothingEnabled = false;
      context.drawImage(image, x - left, y - top, COLUMNS, ROWS, 0, 0, canvas.width, canvas.height);
      for (const [colour, margin] of [["#000", 1], ["#fff", 3]]) {
        [context.strokeStyle, context.lineWidth] = [colour, 2];
        context.strokeRect(left * ZOOM - margin, top * ZOOM - margin, ZOOM + 2 * margin, ZOOM + 2 * margin);
      }
      canvas.nextElementSibling.textContent = `Around pixel (${x}, ${y})`;
    }
  };
  magnify(Number(pictures.dataset.x), Number(pictures.dataset.y));
  for (const image of images) {
    image.addEventListener("pointermove", (event) => {
      const scale = image.naturalWidth / image.clientWidth;
      magnify(Math.floor(event.offsetX * scale), Math.floor(event.offsetY * scale));
    });
  }
}));
