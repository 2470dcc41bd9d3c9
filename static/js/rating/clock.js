// An exercise's time limit. At zero the text is locked and saved, and the rater goes on when ready.

import { $, complain, phrase } from "./questions.js";
import { saveDraft } from "./saving.js";

let ticking;

export function startClock() {
  clearInterval(ticking);
  const clock = $("#clock");
  if (!clock) return;
  const end = Date.now() + clock.dataset.seconds * 1000; // not performance.now(), which stops while a laptop sleeps

  function tick() {
    const left = Math.max(0, Math.ceil((end - Date.now()) / 1000));
    clock.textContent = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
    if (left) return;
    clearInterval(ticking);
    $(".question textarea").readOnly = true;
    complain(phrase("timeUp"));
    saveDraft();
  }
  ticking = setInterval(tick, 250);
  tick();
}
