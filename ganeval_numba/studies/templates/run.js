// Shows the trials and records the answers.

const COUNTDOWN_MS = 500;
const MASK_MS = 30;
const MASKS_PER_TRIAL = 4;
const FEEDBACK_MS = 600;
const BLANK_MS = 250;

const element = (id) => document.getElementById(id);
const study = JSON.parse(element("study").textContent);
const canvases = [...document.querySelectorAll("canvas")];
const choices = [...element("choices").children];
const blocks = planBlocks(study);
const total = blocks.length * study.trials;
const session = "s" + crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
const rows = [];

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const nextFrame = () => new Promise(requestAnimationFrame);

function showSection(id) {
  for (const section of document.querySelectorAll("section")) section.hidden = section.id !== id;
}

async function decode(picture) {
  const image = new Image();
  image.src = `data:image/png;base64,${picture}`;
  await image.decode();
  return image;
}

// A canvas, unlike an <img>, has no address or file size that could betray a picture's source.
function paint(images) {
  canvases.forEach((canvas, at) => {
    const context = canvas.getContext("2d");
    context.clearRect(0, 0, canvas.width, canvas.height);
    if (images[at]) context.drawImage(images[at], 0, 0);
  });
}

// A screen changes only between frames: returns the time of the frame nearest to the deadline.
async function frameNearest(deadline, start) {
  let [previous, now] = [start, await nextFrame()];
  while (now + (now - previous) / 2 < deadline) [previous, now] = [now, await nextFrame()];
  return now;
}

// Returns how long the image really stayed on screen.
async function flash(images, exposure) {
  const masks = await Promise.all(shuffled(study.masks).slice(0, MASKS_PER_TRIAL).map(decode));
  for (const count of [3, 2, 1]) {
    element("countdown").textContent = count;
    await sleep(COUNTDOWN_MS);
  }
  const start = await nextFrame();
  element("countdown").textContent = "";
  paint(images);
  const end = await frameNearest(start + exposure, start);
  let now = end;
  for (const mask of masks) {
    paint([mask]);
    now = await frameNearest(now + MASK_MS, now);
  }
  paint([]);
  return Math.round(end - start);
}

// Resolves to the value of the button pressed. Until now the buttons were off, so nothing early counts.
function nextAnswer() {
  const buttons = [...choices, element("stop")];
  return new Promise((resolve) => {
    for (const button of buttons) {
      button.disabled = false;
      button.onclick = () => {
        if (button.value === "stop" && !confirm("End the study here?")) return;
        for (const each of buttons) each.disabled = true;
        resolve(button.value);
      };
    }
  });
}

function nextExposure(exposure, correct) {
  const { down_ms, up_ms, shortest_ms, longest_ms } = study.staircase;
  return Math.min(Math.max(exposure + (correct ? -down_ms : up_ms), shortest_ms), longest_ms);
}

// Returns false if the participant chose to stop.
async function runBlock(trials, shared) {
  let exposure = study.staircase.start_ms;
  for (const [at, trial] of trials.entries()) {
    const row = { ...shared, ...trial.columns, trial: at + 1 };
    element("progress").textContent = `${rows.length + 1} of ${total}`;
    // Decoding during the blank hides any difference in loading time.
    const [images] = await Promise.all([Promise.all(trial.pictures.map(decode)), sleep(BLANK_MS)]);
    if (study.mode === "timed") {
      row.exposure_ms = exposure;
      row.shown_ms = await flash(images, exposure);
    } else {
      paint(images);
    }
    const asked = performance.now();
    row.answer = await nextAnswer();
    if (row.answer === "stop") return false;
    row.response_ms = Math.round(performance.now() - asked);
    rows.push(row);

    const correct = row.answer === row.truth;
    exposure = nextExposure(exposure, correct);
    if (study.feedback) {
      element("feedback").textContent = `${correct ? "Right" : "Wrong"}: it was ${row.truth}.`;
      await sleep(FEEDBACK_MS);
      element("feedback").textContent = "";
    }
    paint([]);
  }
  return true;
}

async function runStudy(participant) {
  window.onbeforeunload = (event) => event.preventDefault();
  const shared = {
    format_version: study.formatVersion,
    participant,
    observer: "person",
    session,
    mode: study.mode,
    feedback: study.feedback ? "yes" : "no",
    block_size: study.trials,
  };
  for (const [at, trials] of blocks.entries()) {
    if (at > 0) {
      showSection("rest");
      element("continue").focus();
      await new Promise((resolve) => (element("continue").onclick = resolve));
    }
    showSection("question");
    if (!(await runBlock(trials, { ...shared, block: at + 1 }))) break;
  }
  showSection("finished");
  element("save").focus();
}

element("total").textContent = total;
element("start").onsubmit = (event) => {
  event.preventDefault();
  runStudy(element("participant").value.trim() || session);
};
element("save").onclick = () => {
  saveAnswers(study.columns, rows, session);
  window.onbeforeunload = null;
};
document.onkeydown = (event) => {
  if (!event.repeat) choices[["ArrowLeft", "ArrowRight"].indexOf(event.key)]?.click();
};
