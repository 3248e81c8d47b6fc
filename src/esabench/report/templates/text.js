// Text in figures: measured in the page's own font, and broken into lines that fit.

const TYPE = 12, LINE = 16;  // In pixels: the size of the type, and the height of a line.
const ruler = document.createElement("canvas").getContext("2d");
const fontFamily = () => getComputedStyle(document.body).fontFamily;

// Plotly reads tags in labels, and names come from users' files.
const text = (name) => String(name).replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");

function widthOf(words) {
  ruler.font = `${TYPE}px ${fontFamily()}`;
  return ruler.measureText(words).width;
}

// Returns a name as Plotly's `text`, and its number of `lines`. A line ends after a space or a sign, if it can.
function wrapped(name, pixels) {
  const words = String(name).split(/(?<=[ _=,\/-])/), lines = [""];
  for (const piece of words.flatMap((word) => (widthOf(word) > pixels ? [...word] : [word]))) {
    if (lines.at(-1) && widthOf(lines.at(-1) + piece) > pixels) lines.push("");
    lines[lines.length - 1] += piece;
  }
  return { text: lines.map(text).join("<br>"), lines: lines.length };
}
