// Shows the trials and records the answers.

const COUNTDOWN_MS = 500;
const MASK_MS = 30;
const MASKS_PER_TRIAL = 4;
const FEEDBACK_MS = 600;
const BLANK_MS = 250;
// Nobody judges an image faster. With the blank, it also outlasts a double click (500 ms at most).
const LOOK_MS = 350;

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

// Returns the screen's pixels for each pixel of an image. Enlarged pixels stay sharp, but shrinking
// must smooth, or it would add jagged edges of its own.
function fitRendering() {
  const [canvas] = canvases;
  const scale = (canvas.getBoundingClientRect().width * devicePixelRatio) / canvas.width;
  element("stage").style.imageRendering = scale < 1 ? "auto" : "pixelated";
  return Number(scale.toFixed(2));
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
function nextPress(buttons) {
  return new Promise((resolve) => {
    for (const button of buttons) {
      button.disabled = false;
      button.onclick = () => {
        if (button.value === "stop" && !confirm("End the study here, and save your answers?")) return;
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
  showSection("question");
  let exposure = study.staircase.start_ms;
  for (const [at, trial] of trials.entries()) {
    const row = { ...shared, ...trial.columns, trial: at + 1 };
    element("progress").textContent = `${rows.length + 1} of ${total}`;
    // Decoding during the blank hides any difference in loading time.
    const [images] = await Promise.all([Promise.all(trial.pictures.map(decode)), sleep(BLANK_MS)]);
    fitRendering();
    if (study.mode === "timed") {
      row.exposure_ms = exposure;
      row.shown_ms = await flash(images, exposure);
    } else {
      paint(images);
    }
    const asked = performance.now();
    if (study.mode !== "timed") await sleep(LOOK_MS);
    row.answer = await nextPress([...choices, element("stop")]);
    if (row.answer === "stop") return false;
    row.response_ms = Math.round(performance.now() - asked);
    row.shown_scale = fitRendering();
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

// Returns false if the participant chose to stop.
async function rest() {
  showSection("rest");
  await sleep(BLANK_MS + LOOK_MS);
  const pressed = nextPress([element("continue"), element("stop-resting")]);
  element("continue").focus();
  return (await pressed) !== "stop";
}

function save() {
  window.onbeforeunload = null;
  if (rows.length === 0) {
    element("farewell").textContent = "You gave no answers, so there is nothing to save or send.";
    element("save").hidden = true;
    return;
  }
  const file = saveAnswers(study.columns, rows, session);
  element("farewell").textContent =
    `Thank you. Look for ${file} in your downloads, and send it to whoever asked you to take part.`;
  element("save").textContent = "Save again";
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
    blocks: study.blocks,
    page: pageName(),
    fingerprint: study.fingerprint,
  };
  for (const [at, trials] of blocks.entries()) {
    const willing = at === 0 || (await rest());
    if (!willing || !(await runBlock(trials, { ...shared, block: at + 1 }))) {
      save();
      break;
    }
  }
  showSection("finished");
  element("save").focus();
}

element("total").textContent = total;
element("start").onsubmit = (event) => {
  event.preventDefault();
  runStudy(element("participant").value.trim() || session);
};
element("save").onclick = save;
window.onresize = fitRendering;
if (study.mode === "pairwise") {
  canvases.forEach((canvas, at) => (canvas.onclick = () => choices[at].click()));
}
document.onkeydown = (event) => {
  // With a modifier an arrow is the browser's or the system's: Alt+Left means Back.
  if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (!event.repeat) choices[["ArrowLeft", "ArrowRight"].indexOf(event.key)]?.click();
  // A held Enter would press the focused button again and again.
  else if (event.key === "Enter") event.preventDefault();
};
