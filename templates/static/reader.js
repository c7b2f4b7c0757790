// Guards and conveniences for readers' pages, which also work without them.
// Not deferred: the first guard must stand before the page can be touched.

const DOUBLE_PRESS_MS = 600;
const GLANCE_MS = 300;
const LONGEST_COVER_MS = 1500;
const SLOWEST_LOAD_MS = 30_000;
const DRAG_PX = 12;
const LINE_PX = 40;

// What one page leaves for the next, in this tab alone.
function leave(key, value) {
  try {
    sessionStorage.setItem(key, JSON.stringify(value));
  } catch {
    // Storage is turned off.
  }
}

function take(key) {
  try {
    const value = JSON.parse(sessionStorage.getItem(key));
    sessionStorage.removeItem(key);
    return value;
  } catch {
    return null;
  }
}

// The second half of a double tap lands on a page that nobody has read. So the spot that was
// pressed is covered for a moment. The rest of the page, and the keyboard, work at once.
function coverLastPress() {
  const press = take("press");
  const since = Date.now() - press?.time;
  if (!(since >= 0 && since < SLOWEST_LOAD_MS)) return;
  const cover = document.createElement("div");
  cover.className = "press-cover";
  Object.assign(cover.style, { left: `${press.x}px`, top: `${press.y}px` });
  document.documentElement.append(cover);

  let timer;
  function liftIn(ms) {
    clearTimeout(timer);
    timer = setTimeout(() => cover.remove(), ms);
  }
  addEventListener("DOMContentLoaded", () => {
    liftIn(Math.max(GLANCE_MS, press.time + DOUBLE_PRESS_MS - Date.now()));
    // Each tap on it keeps it longer, which must not shut out someone who keeps trying.
    setTimeout(() => cover.remove(), LONGEST_COVER_MS);
  });
  cover.addEventListener("pointerdown", () => liftIn(DOUBLE_PRESS_MS));
  cover.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus
  addEventListener("input", () => cover.remove());
}

function notePress(event) {
  if (!event.detail || !event.target.closest("a, button")) return;
  // Where on the screen: the next page starts with no zoom and no keyboard.
  const { offsetLeft, offsetTop, scale } = visualViewport;
  const [x, y] = [(event.clientX - offsetLeft) * scale, (event.clientY - offsetTop) * scale];
  leave("press", { x, y, time: Date.now() });
}

// The second half of a double tap may also land on the page that is leaving.
function sendOnce() {
  let sentAt = -Infinity;
  addEventListener("submit", (event) => {
    if (event.timeStamp - sentAt < DOUBLE_PRESS_MS) event.preventDefault();
    else sentAt = event.timeStamp;
  });
}

// A held Enter, or one struck twice, would press the next page's button too. So it waits as long
// as the cover does, or until another key shows that the page has been seen.
function guardEnter() {
  const struck = take("enter") ?? -Infinity;
  let waitUntil = 0;
  addEventListener("DOMContentLoaded", () => {
    if (Date.now() - struck >= SLOWEST_LOAD_MS) return;
    waitUntil = Math.max(Date.now() + GLANCE_MS, struck + DOUBLE_PRESS_MS);
  });
  addEventListener("input", () => (waitUntil = 0));
  const onKey = (event) => {
    if (event.key !== "Enter" || event.target.tagName === "TEXTAREA") {
      waitUntil = 0;
    } else if (event.repeat || Date.now() < waitUntil) {
      event.preventDefault();
      event.stopPropagation();
    } else {
      leave("enter", Date.now());
    }
  };
  addEventListener("keydown", onKey, { capture: true });
}

// What was typed outlives a failed send, and belongs to its task alone.
function keepDraft(form, boxes) {
  const task = ["csrf", "task", "stage"].map((name) => form.elements[name]?.value).join();
  const draft = take("draft");
  if (draft?.task === task && boxes.every((box) => !box.value)) {
    boxes.forEach((box, index) => (box.value = draft.typed[index]));
  }
  addEventListener("pagehide", () => leave("draft", { task, typed: boxes.map((box) => box.value) }));
}

// As the server reads a chance: 7,5 and ７５％ and ٧٥ are all numbers.
function plainDigits(typed) {
  const arabic = (digit) => digit.charCodeAt(0) % 16;
  const text = typed.normalize("NFKC").replace(/[\u0660-\u0669\u06f0-\u06f9]/g, arabic);
  return text.replace(/[,\u066b\u3002]/, ".").replace(/[%\u066a]/, "").trim();
}

// Only the box is sent. The slider shows it, and writes to it when that is plainly meant.
function tie(box, slider) {
  let touch = null;
  const unset = slider.getAttribute("aria-valuetext");
  const percent = new Intl.NumberFormat(document.documentElement.lang, { style: "unit", unit: "percent" });

  function show() {
    const text = plainDigits(box.value);
    const set = text !== "" && Number(text) >= 0 && Number(text) <= 100;
    slider.classList.toggle("unset", !set);
    slider.value = set ? Number(text) : 50;
    slider.setAttribute("aria-valuetext", set ? percent.format(Number(text)) : unset);
  }

  function write(text) {
    box.value = text;
    show();
  }

  function percentAt(x) {
    const { left, width } = slider.getBoundingClientRect();
    const thumb = 1.75 * parseFloat(getComputedStyle(document.documentElement).fontSize);
    const along = Math.min(1, Math.max(0, (x - left - thumb / 2) / (width - thumb)));
    return Math.round(100 * (document.dir === "rtl" ? 1 - along : along));
  }

  const on = (type, listener) => slider.addEventListener(type, listener, { passive: false });
  box.addEventListener("input", show);
  // A browser moves the thumb as soon as a finger lands, before it knows a scroll from a drag.
  on("input", () => (touch ? show() : write(slider.value)));
  on("click", () => write(slider.value)); // one on the hidden thumb fires no input event
  on("touchstart", ({ cancelable, changedTouches: [finger] }) => {
    // A touch that cannot be cancelled has landed on a moving page, to stop it.
    touch ??= { x: finger.screenX, y: finger.screenY, before: box.value, scrolling: !cancelable };
  });
  on("touchmove", ({ touches, changedTouches: [finger] }) => {
    if (!touch) return;
    const [across, down] = [Math.abs(finger.screenX - touch.x), Math.abs(finger.screenY - touch.y)];
    touch.moved ||= Math.max(across, down) > DRAG_PX;
    touch.dragging ||= across > DRAG_PX && across > 2 * down;
    touch.scrolling ||= touches.length > 1 || down > Math.max(across, 4 * DRAG_PX);
    write(touch.dragging && !touch.scrolling ? percentAt(finger.clientX) : touch.before);
  });
  // The browser has taken the gesture, to scroll or zoom.
  on("pointercancel", () => {
    if (!touch) return;
    touch.scrolling = true;
    write(touch.before);
  });
  on("touchend", (event) => {
    if (touch && !touch.moved && !touch.scrolling) write(percentAt(event.changedTouches[0].clientX));
    if (event.cancelable) event.preventDefault(); // no click follows
    touch = null;
  });
  on("touchcancel", () => (touch = null));
  on("wheel", () => slider.blur()); // Firefox turns a focused slider with the wheel
  show();
}

// These keys scroll wherever the focus is. They would otherwise move a slider, or do nothing.
function scrollByKey(event) {
  const page = 0.85 * innerHeight;
  const steps = { ArrowDown: LINE_PX, ArrowUp: -LINE_PX, PageDown: page, PageUp: -page };
  if (event.target.type === "range") {
    Object.assign(steps, { End: document.body.scrollHeight, Home: -document.body.scrollHeight });
  }
  if (!steps[event.key] || event.isComposing) return;
  event.preventDefault();
  scrollBy(0, steps[event.key]);
}

// Enter goes on from every box but the last, and sends from that one. Its label says which.
function stepByEnter(form, boxes) {
  for (const box of boxes.slice(0, -1)) box.enterKeyHint = "next";
  form.addEventListener("keydown", (event) => {
    const own = event.target.closest(".chance")?.querySelector("[type=text]") ?? event.target;
    if (event.key !== "Enter" || event.isComposing || !boxes.includes(own)) return;
    event.preventDefault();
    const later = boxes.slice(boxes.indexOf(own) + 1);
    if (later.length) (later.find((box) => !box.value.trim()) ?? later.at(-1)).focus();
    else form.requestSubmit();
  });
}

// Two signals that the consent page names. They raise flags for a person to look at.
function noteSignals(form) {
  const { elements } = form;
  let hiddenAt = null;
  form.querySelector("#answer")?.addEventListener("paste", () => (elements.pasted.value = "1"));
  document.addEventListener("visibilitychange", () => {
    if (document.hidden) {
      hiddenAt = performance.now();
    } else if (hiddenAt !== null && elements.away) {
      const seconds = (performance.now() - hiddenAt) / 1000;
      elements.away.value = Math.round(Number(elements.away.value) + seconds);
    }
  });
}

// Held in view, a text taller than the window could not be read to its end.
function pinIfItFits(passage) {
  const check = () => passage.classList.toggle("fits", passage.offsetHeight < innerHeight - LINE_PX);
  addEventListener("resize", check);
  check();
}

function enhance(form) {
  const boxes = [...form.querySelectorAll("input[type=text]")];
  keepDraft(form, boxes);
  for (const chance of form.querySelectorAll(".chance")) {
    tie(chance.querySelector("[type=text]"), chance.querySelector("[type=range]"));
  }
  for (const input of form.querySelectorAll("[type=text], [type=range]")) {
    input.addEventListener("keydown", scrollByKey);
  }
  // Arrows move among radio buttons, for those who came by keyboard. After a click they scroll.
  form.addEventListener("pointerup", ({ target }) => {
    const radio = target.closest(".pick label")?.control;
    radio?.addEventListener("click", () => radio.blur(), { once: true });
  });
  stepByEnter(form, boxes);
  noteSignals(form);
  // Not on a touch screen, where the keyboard would cover the paragraph. Nor below a long one,
  // where Space must scroll and not type into a box that is out of sight.
  const inView = boxes[0]?.getBoundingClientRect().bottom <= innerHeight;
  const leads = inView && !form.querySelector(".pick"); // or the focus would pass over a choice
  const first = form.querySelector("[aria-invalid]") ?? (leads ? boxes[0] : null);
  if (matchMedia("(pointer: fine)").matches) first?.focus({ preventScroll: true });
}

coverLastPress();
sendOnce();
addEventListener("click", notePress);
guardEnter();
addEventListener("DOMContentLoaded", () => {
  const form = document.getElementById("forecast");
  if (form) enhance(form);
  document.querySelectorAll(".beside").forEach(pinIfItFits);
  // A refused form is a page like any other: Reload and Back fetch it, and send nothing.
  if (document.querySelector(".field-error")) history.replaceState(null, "", location.href);
});
