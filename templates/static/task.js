// Conveniences for the task form, which also works without them. Only the number box is sent.
const form = document.getElementById("forecast");
const answer = document.getElementById("answer");
const box = document.getElementById("confidence");
const slider = document.getElementById("slider");

function typedPercent() {
  const text = box.value.replace(",", ".").replace("%", "").trim();
  const percent = text === "" ? NaN : Number(text);
  return percent >= 0 && percent <= 100 ? percent : null;
}

function showBoxOnSlider() {
  const percent = typedPercent();
  slider.classList.toggle("unset", percent === null);
  slider.value = percent ?? 50;
  slider.setAttribute("aria-valuetext", percent === null ? "not set" : `${percent}%`);
}

function setPercent(percent) {
  box.value = percent;
  showBoxOnSlider();
}

box.addEventListener("input", showBoxOnSlider);
// A click on the hidden thumb changes no value, so it fires no input event.
for (const type of ["input", "click", "pointerup"]) {
  slider.addEventListener(type, () => setPercent(slider.value));
}

box.addEventListener("keydown", (event) => {
  const step = { ArrowUp: 5, ArrowDown: -5 }[event.key];
  if (!step) return;
  event.preventDefault();
  const percent = typedPercent();
  setPercent(percent === null ? 50 : Math.min(100, Math.max(0, percent + step)));
});

form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing || event.target.tagName !== "INPUT") return;
  event.preventDefault();
  if (event.repeat) return;
  if (event.target === answer && box.value.trim() === "") box.focus();
  else form.requestSubmit();
});

// Two signals that the consent page names. They raise flags for a person to look at.
answer.addEventListener("paste", () => (form.elements.pasted.value = "1"));
let hiddenAt = null;
document.addEventListener("visibilitychange", () => {
  if (document.hidden) {
    hiddenAt = performance.now();
  } else if (hiddenAt !== null) {
    const seconds = (performance.now() - hiddenAt) / 1000;
    form.elements.away.value = Math.round(Number(form.elements.away.value) + seconds);
  }
});

// What was typed outlives a failed send. It stays in this tab, and belongs to this task alone.
try {
  const task = form.elements.task.value;
  const draft = JSON.parse(sessionStorage.getItem("draft"));
  if (draft?.task === task && !answer.value && !box.value) {
    answer.value = draft.answer;
    box.value = draft.chance;
  }
  sessionStorage.removeItem("draft");
  addEventListener("pagehide", () => {
    sessionStorage.setItem("draft", JSON.stringify({ task, answer: answer.value, chance: box.value }));
  });
} catch {
  // Storage is turned off; reloading the failed page still sends the form again.
}

showBoxOnSlider();
// Not on a touch screen, where the keyboard would cover the paragraph.
if (matchMedia("(pointer: fine)").matches) {
  (form.querySelector("[aria-invalid]") ?? answer).focus({ preventScroll: true });
}
