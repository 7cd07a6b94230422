// Trains with the student's functions, draws the cost and the weights, and classifies a photo.
import { decodeBase64 } from "./base64.js";

export const TRAINING_HTML = `<section class="training" data-part="training">
  <h2>Train it with your code</h2>
  <form class="row" data-part="settings">
    <label>Learning rate <input name="learning_rate" type="number" min="0" step="any" required></label>
    <label>Iterations <input name="num_iterations" type="number" min="1" max="100000" required></label>
    <button data-part="train">Train</button>
    <button type="button" data-part="stopTraining">Stop</button>
    <button type="button" data-part="choosePhoto" hidden>Classify a photo</button>
    <input type="file" accept="image/*,.heic" data-part="photoInput" hidden>
  </form>
  <p role="status" data-part="trainingStatus">Train once your functions pass. Or train now, and see what a mistake does to the cost.</p>
  <div class="console" data-part="trainingOutput" tabindex="0" role="log" aria-label="Training output"></div>
  <div class="figures" data-part="figures" hidden>
    <figure class="curve">
      <div><small data-part="top"></small><small data-part="bottom"></small></div>
      <svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label="The cost by iteration">
        <path data-part="previousCurve" class="previous"/><path data-part="curve"/>
      </svg>
      <figcaption data-part="curveCaption"></figcaption>
    </figure>
    <figure><canvas data-part="weights" width="64" height="64" role="img" aria-label="The weights"></canvas>
      <figcaption>w as an image; grey is 0</figcaption></figure>
    <figure data-part="photoFigure" hidden>
      <canvas data-part="photo" width="64" height="64" role="img" aria-label="Your photo"></canvas>
      <figcaption data-part="verdict" role="status"></figcaption></figure>
  </div>
</section>`;

const formatPercent = (fraction) => `${Number((100 * fraction).toFixed(1))}%`;

function drawPixels(canvas, base64) {
  const rgb = decodeBase64(base64);
  const image = new ImageData(64, 64);
  image.data.fill(255);
  for (let index = 0; index < 64 * 64; index++) {
    image.data.set(rgb.subarray(3 * index, 3 * index + 3), 4 * index);
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
}

/** Draw `costs` and the `previous` run's. A cost that is not a finite number is null. */
function drawCurves(parts, costs, previous, iterationCount) {
  const finite = costs.filter(Number.isFinite); // a previous run that diverged is clipped
  const top = finite.reduce((a, b) => Math.max(a, b), 0);
  const bottom = finite.reduce((a, b) => Math.min(a, b), 0);
  const length = Math.max(iterationCount, costs.length, previous.length);
  const formatPath = (values) =>
    values
      .map((cost, index) => {
        if (!Number.isFinite(cost)) return "";
        const command = Number.isFinite(values[index - 1]) ? "L" : "M";
        return `${command}${(100 * index) / length} ${(100 * (top - cost)) / (top - bottom || 1)}`;
      })
      .join("");
  parts.curve.setAttribute("d", formatPath(costs));
  parts.previousCurve.setAttribute("d", formatPath(previous));
  parts.top.textContent = top.toPrecision(3);
  parts.bottom.textContent = Number(bottom.toPrecision(3));
  const last = costs.at(-1);
  const value = Number.isFinite(last) ? last.toPrecision(4) : "infinite or not a number";
  parts.curveCaption.textContent = costs.length
    ? `Iteration ${costs.length.toLocaleString("en")}: the cost is ${value}.`
    : "The cost appears here when your code calls propagate.";
  if (previous.length) parts.curveCaption.append(" The dashed line is the previous run.");
}

/** `page` has `runAction`, `runExclusively`, `readFile` and `request`, from homework.js. */
export function createTraining(parts, page) {
  let datasetId, dataset, trained;
  let costs = [];
  const inputs = parts.settings.elements;
  const area = { status: parts.trainingStatus, output: parts.trainingOutput };

  async function train() {
    const settings = {
      num_iterations: inputs.num_iterations.valueAsNumber,
      learning_rate: inputs.learning_rate.valueAsNumber,
    };
    area.status.textContent = "Training…";
    dataset ??= page.request("dataset").catch((error) => {
      dataset = undefined;
      throw error;
    });
    const { file, classes, counts } = await page.untilStopped(dataset);
    const previous = costs;
    costs = [];
    trained = undefined;
    parts.choosePhoto.hidden = parts.photoFigure.hidden = true;
    parts.figures.hidden = false;
    parts.figures.scrollIntoView({ block: "nearest" });
    const drawProgress = (message) => {
      if (!message.costs) return;
      costs = costs.concat(message.costs);
      drawCurves(parts, costs, previous, settings.num_iterations);
      if (message.weights) drawPixels(parts.weights, message.weights);
    };
    drawProgress({ costs: [] });
    const job = { action: "train", settings };
    const result = await page.runAction(area, job, drawProgress, decodeBase64(file));
    if (!result) return;
    trained = { parameters: result.parameters, classes };
    parts.choosePhoto.hidden = false;
    area.status.textContent =
      `Your neuron is right on ${formatPercent(result.trainAccuracy)} of ${counts.train} training` +
      ` images, and on ${formatPercent(result.testAccuracy)} of ${counts.test} test images.`;
  }

  async function classifyPhoto() {
    parts.photoFigure.hidden = true;
    const pixels = await page.request("photo", await page.readFile(parts.photoInput));
    const { parameters, classes } = trained;
    const result = await page.runAction(area, { action: "classify", parameters, pixels });
    if (!result) return;
    drawPixels(parts.photo, pixels);
    parts.photoFigure.hidden = false;
    const name = ["0", "1"].includes(result.prediction) && classes[result.prediction];
    parts.verdict.textContent = `Your predict says ${result.prediction}${name ? `: ${name}` : ""}`;
  }

  parts.settings.onsubmit = (event) => {
    event.preventDefault();
    page.runExclusively(area, train);
  };
  parts.choosePhoto.onclick = () => parts.photoInput.click();
  parts.photoInput.onchange = () => page.runExclusively(area, classifyPhoto);

  return function selectDataset(id, settings) {
    if (id === datasetId) return;
    [datasetId, dataset] = [id, undefined];
    for (const [name, value] of Object.entries(settings)) inputs[name].value = value;
  };
}
