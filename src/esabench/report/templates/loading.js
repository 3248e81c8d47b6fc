// Getting a section's numbers, a series' file, and Plotly. Each is loaded when it is first needed.

const loaded = new Map();

async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function once(key, load) {
  if (!loaded.has(key)) loaded.set(key, load());
  return loaded.get(key);
}

// Returns a ranking's `overview` and `views`, or a leaderboard's `list` of series.
function numbersOf(section) {
  return once(section, async () => {
    const { name, overview, closeUps, series } = section.dataset;
    return {
      overview: overview && await unpack(overview),
      views: closeUps ? await unpack(closeUps) : [],
      list: series && new SeriesList(section.querySelector(".series-list"), name, await unpack(series)),
    };
  });
}

// A series' file is a script that calls this.
function seriesLoaded(packed) {
  document.currentScript.packed = packed;
}

async function runScript(file) {
  const script = element("script", { src: file.split("/").map(encodeURIComponent).join("/") });
  await new Promise((done) => document.head.append(Object.assign(script, { onload: done, onerror: done })));
  script.remove();
  return script;
}

// Returns the `overview` and `views` in a series' file, or null if it cannot be read.
async function numbersIn(file) {
  const { packed } = await runScript(file);
  return packed ? unpack(packed) : null;
}

// Starting Plotly takes longer than all else, and a leaderboard has no use for it. A page without rankings has it in
// the folder of its series.
function startPlotly() {
  const { text } = document.getElementById("plotly");
  const fromFolder = () => runScript(`${seriesSection.dataset.folder}/plotly.min.js`);
  return once("plotly", () => (text ? document.head.append(element("script", { text })) : fromFolder()));
}
