// The toolbar's sliders, buttons and fields.

const PLAY_INTERVAL_MS = 1000;

function press(button) {
  for (const other of button.parentElement.children) other.setAttribute("aria-pressed", other === button);
}

function wireStepper(control, kernel) {
  const slider = control.querySelector("input");
  const play = control.querySelector("[data-step=play]");
  let timer = null;
  const move = (to) => {
    slider.value = to;
    slider.dispatchEvent(new Event("input", { bubbles: true }));
  };
  const stop = () => {
    clearInterval(timer);
    timer = null;
    play.textContent = "Play";
  };
  const advance = () => {
    if (!kernel.busy()) move(slider.valueAsNumber + 1);
    if (slider.value === slider.max || !slider.isConnected) stop();
  };
  control.addEventListener("click", ({ target }) => {
    const playing = timer !== null;
    stop();
    if (target === play && !playing) {
      play.textContent = "Pause";
      timer = setInterval(advance, Math.max(120, Math.min(PLAY_INTERVAL_MS, 10000 / slider.max)));
      if (slider.value === slider.max) move(0);
      else advance();
    } else if (target !== play && target.dataset.step) move(slider.valueAsNumber + Number(target.dataset.step));
  });
}

function writeOut(control, slider) {
  const shown = slider.dataset.names ? JSON.parse(slider.dataset.names)[slider.value] : slider.value;
  control.querySelector("output").textContent = shown;
  slider.setAttribute("aria-valuetext", shown);
}

// Follows a setting that Python, or another view of the same explorer, has changed.
function showSetting(control, setting) {
  const field = control.querySelector("input, select, [data-presses]");
  if (!field) press(control.querySelector(`[value="${setting}"]`));
  else if (field.type === "checkbox") field.checked = setting;
  else if (field.dataset.presses) field.dataset.presses = setting;
  else if (field.value !== String(setting)) field.value = setting;
  if (field?.type === "range") writeOut(control, field);
}

function wireControl(control, kernel) {
  const set = (setting) => kernel.send("set", control.dataset.control, setting);
  control.addEventListener("input", ({ target }) => {
    if (target.type === "range") writeOut(control, target);
    set(target.type === "checkbox" ? target.checked : target.type === "text" ? target.value : Number(target.value));
  });
  control.addEventListener("click", ({ target }) => {
    if (target.matches("[data-presses]")) set(++target.dataset.presses);
    if (target.matches("[aria-pressed]")) {
      press(target);
      set(Number(target.value));
    }
  });
  if (control.querySelector("[data-step]")) wireStepper(control, kernel);
}
